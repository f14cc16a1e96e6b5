// A sort key that is computed from the score and fast fields, without the table.
#pragma once

#include <span>
#include <vector>

#include "executor/search/ordering.hpp"

extern "C" {
#include "nodes/execnodes.h"
}

namespace winnow {

class KeyExpression {
 public:
  struct Input : KeyInput {
    std::optional<Codec> codec;
    KeyValue value;  // for the caller to set, if it is a field
  };

  KeyExpression(ScanState* scan, Expr* expression, std::span<const KeyInput> inputs,
                const IndexColumns& columns);

  std::span<Input> inputs() { return inputs_; }
  bool uses_score() const;

  // Overwrites the scan tuple.
  void evaluate(float score, KeyValue& result);

 private:
  ScanState* scan_;
  ExprState* state_;
  Codec codec_;
  std::vector<Input> inputs_;
};

}  // namespace winnow

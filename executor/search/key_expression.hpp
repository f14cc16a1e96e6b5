// A sort key that is computed from the score and fast fields, without the table.
#pragma once

#include <span>
#include <vector>

#include "executor/search/formula.hpp"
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

  KeyExpression(ScanState* scan, const SearchPlan& plan, const SortKey& key, Expr* expression,
                const IndexColumns& columns);

  std::span<Input> inputs() { return inputs_; }
  bool uses_score() const;

  // Null if it has none.
  Formula* formula() { return formula_ ? &*formula_ : nullptr; }

  // Of one of its results.
  Bounds bounds_of(const KeyValue& result) const;

  // Overwrites the scan tuple.
  void evaluate(float score, KeyValue& result);

  // For the row that the scan tuple holds, as `hit` if that is not null.
  void supply(const FoundDoc* hit, int position);

 private:
  NullableDatum compute();
  std::optional<NullableDatum> try_to_compute();

  ScanState* scan_;
  ExprState* state_;
  const SortKey& key_;
  bool defers_errors_;
  Codec codec_;
  std::vector<Input> inputs_;
  std::optional<Formula> formula_;
};

}  // namespace winnow

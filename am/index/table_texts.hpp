// Reads an indexed text from the table again, for the ends of tokens too long to be stored whole.
#pragma once

#include <memory>

#include "am/pg/boundary.hpp"
#include "am/segment/segment.hpp"

extern "C" {
#include "utils/relcache.h"
#include "utils/snapshot.h"
}

namespace winnow {

class Analyzer;

// It holds no server resource between calls.
class TableTexts final : public RowTexts {
 public:
  TableTexts(Relation index, Snapshot snapshot) : index_(index), snapshot_(snapshot) {}

  bool analyze(FieldId field, Tid tid, AnalyzedText& out) const override;

 private:
  Relation index_;
  Snapshot snapshot_;
  mutable std::shared_ptr<Analyzer> analyzer_;  // of the last text, which refers to it
};

}  // namespace winnow

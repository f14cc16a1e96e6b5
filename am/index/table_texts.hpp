// Reads an indexed text from the table again, for what the index does not store of it.
#pragma once

#include <functional>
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
  bool computes_hidden_texts(FieldId field) const override;

  // Calls `visit` with the SearchedValue, unless the snapshot does not see the row or it is NULL.
  bool read(FieldId field, Tid tid, const std::function<void(std::string_view)>& visit) const;

 private:
  Relation index_;
  Snapshot snapshot_;
  mutable std::shared_ptr<Analyzer> analyzer_;  // of the last text, which refers to it
};

}  // namespace winnow

// Turns the values of an index's columns into the row that a segment is built from.
#pragma once

#include <memory>

#include "am/segment/builder.hpp"
#include "am/segment/row.hpp"
#include "am/values/index_columns.hpp"

extern "C" {
#include "storage/itemptr.h"
}

namespace winnow {

// Keep one for a whole build or statement: it reuses its buffers.
class RowEncoder {
 public:
  explicit RowEncoder(Relation index);
  ~RowEncoder();

  const Schema& schema() const;

  // From now on the texts that a SegmentBuilder analyses faster are left as they are. It needs the
  // result, which lasts as long as this.
  BuildAnalyzers leave_texts_to_builder();

  // The bytes are valid until the next call. Leaves nothing in the current memory context.
  Bytes encode(const ItemPointerData& tid, const Datum* values, const bool* is_null);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace winnow

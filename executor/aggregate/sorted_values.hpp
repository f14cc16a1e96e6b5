// Reads a ValueCounts in an aggregate's order, with equal values as one. Plain C.
#pragma once

#include "executor/aggregate/value_counts.hpp"

extern "C" {
#include "nodes/parsenodes.h"
#include "utils/tuplesort.h"
}

namespace winnow {

// It lives in the memory context that is current when it is made.
class SortedValues {
 public:
  // `counts` is null for no rows. `value` is the expression that was counted.
  SortedValues(ValueCounts* counts, const Node* value, const SortGroupClause* order,
               bool with_nulls);

  int64 rows() const { return rows_; }

  // Moves to the next distinct value, and empties scratch(), where the last one was.
  bool next();
  MemoryContext scratch() const { return scratch_; }
  NullableDatum value() const { return value_; }
  int64 count() const { return count_; }

  // A copy of the value in a row, from 0, that is none before the current value's.
  Datum value_in_row(int64 row);
  Datum copy_value() const;

  void end();

 private:
  bool next_entry();
  bool entry_has_value();

  ImageType type_;
  Oid collation_;
  FmgrInfo equal_;
  MemoryContext scratch_;
  Tuplesortstate* sort_;
  TupleTableSlot* entry_;  // the first that is not yet counted
  int64 rows_ = 0;

  NullableDatum value_{0, true};
  int64 count_ = 0;
  int64 rows_so_far_ = 0;
};

}  // namespace winnow

// A scan's rows, held back within work_mem and on disk until it is sure not to start again.
#pragma once

#include "am/pg/boundary.hpp"

#include <algorithm>

extern "C" {
#include "executor/tuptable.h"
#include "miscadmin.h"
#include "utils/tuplestore.h"
}

namespace winnow {

// `row` is the scan's virtual slot, whose values are filled in but not yet stored.
class HeldRows {
 public:
  explicit HeldRows(TupleTableSlot* row)
      : row_(row),
        store_(pg_call([] { return tuplestore_begin_heap(false, false, work_mem); })),
        stored_(pg_call([&] {
          return MakeSingleTupleTableSlot(row->tts_tupleDescriptor, &TTSOpsMinimalTuple);
        })) {}
  HeldRows(const HeldRows&) = delete;
  HeldRows& operator=(const HeldRows&) = delete;
  ~HeldRows() {
    if (!may_release_resources()) return;
    ExecDropSingleTupleTableSlot(stored_);
    tuplestore_end(store_);
  }

  void add() {
    pg_call([&] {
      tuplestore_putvalues(store_, row_->tts_tupleDescriptor, row_->tts_values, row_->tts_isnull);
    });
  }

  // False after the last.
  bool next() {
    return pg_call([&] {
      if (!tuplestore_gettupleslot(store_, true, false, stored_)) return false;
      slot_getallattrs(stored_);
      std::copy_n(stored_->tts_values, stored_->tts_nvalid, row_->tts_values);
      std::copy_n(stored_->tts_isnull, stored_->tts_nvalid, row_->tts_isnull);
      return true;
    });
  }

 private:
  TupleTableSlot* row_;
  Tuplestorestate* store_;
  TupleTableSlot* stored_;
};

}  // namespace winnow

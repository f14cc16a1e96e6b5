#include "executor/aggregate/sorted_values.hpp"

extern "C" {
#include "catalog/pg_type_d.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
}

namespace winnow {

SortedValues::SortedValues(ValueCounts* counts, const Node* value, const SortGroupClause* order,
                           bool with_nulls)
    : type_(ImageType::of(exprType(value))),
      collation_(exprCollation(value)),
      scratch_(AllocSetContextCreateInternal(CurrentMemoryContext, "winnow sorted value",
                                             ALLOCSET_DEFAULT_SIZES)) {
  fmgr_info(get_opcode(order->eqop), &equal_);
  TupleDesc row = CreateTemplateTupleDesc(2);
  TupleDescInitEntry(row, 1, nullptr, exprType(value), -1, 0);
  TupleDescInitEntry(row, 2, nullptr, INT8OID, -1, 0);
  AttrNumber column = 1;
  SortGroupClause by = *order;
  sort_ = tuplesort_begin_heap(row, 1, &column, &by.sortop, &collation_, &by.nulls_first, work_mem,
                               nullptr, TUPLESORT_NONE);
  entry_ = MakeSingleTupleTableSlot(row, &TTSOpsMinimalTuple);

  const auto add = [&](std::optional<std::string_view> image, uint32_t count) {
    if (!image && !with_nulls) return;
    ExecClearTuple(entry_);
    entry_->tts_values[0] = image ? type_.restore(*image) : 0;
    entry_->tts_isnull[0] = !image;
    entry_->tts_values[1] = Int64GetDatum(count);
    entry_->tts_isnull[1] = false;
    tuplesort_puttupleslot(sort_, ExecStoreVirtualTuple(entry_));
    if (image && !type_.by_value) pfree(DatumGetPointer(entry_->tts_values[0]));
    rows_ += count;
  };
  if (counts != nullptr) counts->for_each(add);
  tuplesort_performsort(sort_);
  next_entry();
}

bool SortedValues::next_entry() {
  CHECK_FOR_INTERRUPTS();
  if (!tuplesort_gettupleslot(sort_, true, false, entry_, nullptr)) return false;
  slot_getallattrs(entry_);
  return true;
}

bool SortedValues::entry_has_value() {
  if (value_.isnull || entry_->tts_isnull[0]) return value_.isnull == entry_->tts_isnull[0];
  return DatumGetBool(FunctionCall2Coll(&equal_, collation_, value_.value, entry_->tts_values[0]));
}

bool SortedValues::next() {
  if (TTS_EMPTY(entry_)) return false;
  MemoryContextReset(scratch_);
  MemoryContext previous = MemoryContextSwitchTo(scratch_);
  value_ = {entry_->tts_values[0], entry_->tts_isnull[0]};
  if (!value_.isnull) value_.value = copy_value();
  count_ = 0;
  do {
    count_ += DatumGetInt64(entry_->tts_values[1]);
  } while (next_entry() && entry_has_value());
  rows_so_far_ += count_;
  MemoryContextSwitchTo(previous);
  return true;
}

Datum SortedValues::copy_value() const {
  return datumCopy(value_.value, type_.by_value, type_.length);
}

Datum SortedValues::value_in_row(int64 row) {
  while (rows_so_far_ <= row) {
    if (!next()) elog(ERROR, "a percentile lies beyond the last row");
  }
  return copy_value();
}

void SortedValues::end() {
  ExecDropSingleTupleTableSlot(entry_);
  tuplesort_end(sort_);
  MemoryContextDelete(scratch_);
}

}  // namespace winnow

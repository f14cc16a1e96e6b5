#include "am/table/routine.hpp"

#include "am/table/callbacks.hpp"
#include "am/table/column_widths.hpp"
#include "am/table/group_cache.hpp"
#include "am/table/group_writer.hpp"
#include "am/table/sample.hpp"
#include "am/table/slot.hpp"

extern "C" {
#include "catalog/pg_am_d.h"
#include "storage/bufmgr.h"
#include "utils/guc.h"
}

namespace winnow {
namespace {

TableAmRoutine routine;

TupleTableSlot* inner(TupleTableSlot* slot) { return &heap_slot_of(slot)->base.base; }

TableScanDesc begin_scan(Relation table, Snapshot snapshot, int key_count, ScanKey keys,
                         ParallelTableScanDesc parallel, uint32 flags) {
  if ((flags & SO_TYPE_ANALYZE) != 0) count_unfreed_rows_as_dead(table);
  return heap_routine().scan_begin(table, snapshot, key_count, keys, parallel, flags);
}

bool next_row(TableScanDesc scan, ScanDirection direction, TupleTableSlot* slot) {
  return take_heap_row(slot, scan->rs_rd, heap_getnextslot(scan, direction, inner(slot)));
}

bool next_row_in_range(TableScanDesc scan, ScanDirection direction, TupleTableSlot* slot) {
  return take_heap_row(slot, scan->rs_rd, heap_getnextslot_tidrange(scan, direction, inner(slot)));
}

bool next_sampled_row(TableScanDesc scan, SampleScanState* state, TupleTableSlot* slot) {
  return take_heap_row(slot, scan->rs_rd,
                       heap_routine().scan_sample_next_tuple(scan, state, inner(slot)));
}

// The other arguments, and the slot's place among them, changed in 18.
template <class... Arguments>
bool next_bitmap_row(TableScanDesc scan, Arguments... arguments) {
  TupleTableSlot* slot = nullptr;
  const auto unwrap = [&](auto argument) {
    if constexpr (std::is_same_v<decltype(argument), TupleTableSlot*>) {
      slot = argument;
      return inner(argument);
    } else {
      return argument;
    }
  };
  const bool found = heap_routine().scan_bitmap_next_tuple(scan, unwrap(arguments)...);
  return take_heap_row(slot, scan->rs_rd, found);
}

// Heap keeps the page locked from row to row, but decoding takes other locks. So the page is
// unlocked while the slot holds a row of it, which the pin keeps in place.
bool next_analyzed_row(TableScanDesc scan, TransactionId oldest_xmin, double* live, double* dead,
                       TupleTableSlot* slot) {
  const Buffer buffer = reinterpret_cast<HeapScanDesc>(scan)->rs_cbuf;
  mark_as_sample(slot);
  if (!TTS_EMPTY(slot)) LockBuffer(buffer, BUFFER_LOCK_SHARE);
  const bool found =
      heap_routine().scan_analyze_next_tuple(scan, oldest_xmin, live, dead, inner(slot));
  if (found) LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
  return take_heap_row(slot, scan->rs_rd, found);
}

bool fetch_indexed_row(IndexFetchTableData* fetch, ItemPointer tid, Snapshot snapshot,
                       TupleTableSlot* slot, bool* call_again, bool* all_dead) {
  return take_heap_row(
      slot, fetch->rel,
      heap_routine().index_fetch_tuple(fetch, tid, snapshot, inner(slot), call_again, all_dead));
}

bool fetch_row_version(Relation table, ItemPointer tid, Snapshot snapshot, TupleTableSlot* slot) {
  return take_heap_row(slot, table,
                       heap_routine().tuple_fetch_row_version(table, tid, snapshot, inner(slot)));
}

bool satisfies_snapshot(Relation table, TupleTableSlot* slot, Snapshot snapshot) {
  return heap_routine().tuple_satisfies_snapshot(table, inner(slot), snapshot);
}

// The result does not tell whether heap stored a row, so it is given an empty slot.
TM_Result lock_row(Relation table, ItemPointer tid, Snapshot snapshot, TupleTableSlot* slot,
                   CommandId command, LockTupleMode mode, LockWaitPolicy wait, uint8 flags,
                   TM_FailureData* failure) {
  TupleTableSlot* heap = ExecClearTuple(inner(slot));
  const TM_Result result =
      heap_routine().tuple_lock(table, tid, snapshot, heap, command, mode, wait, flags, failure);
  take_heap_row(slot, table, !TTS_EMPTY(heap));
  return result;
}

void fill_routine() {
  routine = heap_routine();
  routine.slot_callbacks = [](Relation) { return &kColumnarSlot; };
  routine.scan_begin = begin_scan;
  routine.scan_getnextslot = next_row;
  routine.scan_getnextslot_tidrange = next_row_in_range;
  routine.scan_sample_next_tuple = next_sampled_row;
  routine.scan_bitmap_next_tuple = next_bitmap_row;
  routine.scan_analyze_next_tuple = next_analyzed_row;
  routine.index_fetch_tuple = fetch_indexed_row;
  routine.tuple_fetch_row_version = fetch_row_version;
  routine.tuple_satisfies_snapshot = satisfies_snapshot;
  routine.tuple_lock = lock_row;
  routine.tuple_insert = insert_row;
  routine.multi_insert = insert_rows;
  routine.finish_bulk_insert = finish_load;
  routine.tuple_update = update_row;
  routine.tuple_delete = delete_row;
  routine.index_build_range_scan = scan_for_index_build;
  routine.index_validate_scan = scan_for_index_validation;
  routine.relation_copy_for_cluster = rewrite_table;
  routine.relation_vacuum = vacuum_table;
  routine.relation_fetch_toast_slice = fetch_sampled_value;
  routine.relation_needs_toast_table = [](Relation) { return true; };
  routine.relation_toast_am = [](Relation) -> Oid { return HEAP_TABLE_AM_OID; };
}

}  // namespace

const TableAmRoutine* columnar_routine() { return &routine; }

bool is_columnar(const RelationData* relation) { return relation->rd_tableam == &routine; }

void register_columnar_tables() {
  fill_routine();
  register_load_hooks();
  register_group_cache();
  register_column_widths();
  DefineCustomBoolVariable("winnow.pack_every_row",
                           "Packs the rows of columnar tables even where that saves nothing.",
                           "This is meant for tests.", &pack_every_row, false, PGC_USERSET,
                           GUC_NOT_IN_SAMPLE, nullptr, nullptr, nullptr);
}

}  // namespace winnow

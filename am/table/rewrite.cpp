// Copies a table for VACUUM FULL and CLUSTER, into new groups with new dictionaries.
#include <memory>

#include "am/table/callbacks.hpp"
#include "am/table/group_writer.hpp"
#include "am/table/slot.hpp"

extern "C" {
#include "access/genam.h"
#include "access/rewriteheap.h"
#include "commands/progress.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/bufmgr.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/tuplesort.h"
}

namespace winnow {
namespace {

// Hands each row, as a stub if it can, to heap's rewriter, which keeps its header and its place in
// a chain of updates. It has no destructor, so its methods may raise.
class NewRows {
 public:
  NewRows(Relation old_table, Relation new_table, RewriteState rewriter)
      : old_columns_(RelationGetDescr(old_table)),
        table_(new_table),
        rewriter_(rewriter),
        packs_(may_pack_table(new_table)),
        values_(static_cast<Datum*>(palloc(sizeof(Datum) * old_columns_->natts))),
        is_null_(static_cast<bool*>(palloc(old_columns_->natts))),
        group_(pg_entry([] { return make_in_context<OpenGroup>(CurrentMemoryContext); })) {}

  void add(HeapTuple old_tuple) {
    TupleDesc columns = RelationGetDescr(table_);
    heap_deform_tuple(old_tuple, old_columns_, values_, is_null_);
    if (packs_ && written_ >= plain_rows_before_packing() &&
        may_pack_row(columns, values_, is_null_)) {
      StubTuple stub(pg_entry([&] { return pack(columns); }));
      rewrite_heap_tuple(rewriter_, old_tuple, stub.get());
    } else {
      for (int i = 0; i < columns->natts; ++i) {
        if (TupleDescAttr(columns, i)->attisdropped) is_null_[i] = true;
      }
      HeapTuple plain = heap_form_tuple(columns, values_, is_null_);
      rewrite_heap_tuple(rewriter_, old_tuple, plain);
      heap_freetuple(plain);
    }
    pgstat_progress_update_param(PROGRESS_CLUSTER_HEAP_TUPLES_WRITTEN, ++written_);
  }

  void end() {
    pg_entry([&] { write_group(); });
    end_heap_rewrite(rewriter_);
  }

 private:
  using OpenGroup = std::unique_ptr<GroupWriter>;

  Stub pack(TupleDesc columns) {
    OpenGroup& group = *group_;
    if (!group) group = std::make_unique<GroupWriter>(table_);
    const Stub stub = group->add(columns, values_, is_null_);
    if (group->rows().is_full()) write_group();
    return stub;
  }

  void write_group() {
    if (*group_) (*group_)->write();
    group_->reset();
  }

  TupleDesc old_columns_;
  Relation table_;
  RewriteState rewriter_;
  bool packs_;
  Datum* values_;
  bool* is_null_;
  OpenGroup* group_;
  int64 written_ = 0;
};

// Every version of every row, in the order of the index if there is one.
class OldRows {
 public:
  OldRows(Relation table, Relation index) : slot_(table_slot_create(table, nullptr)) {
    if (index != nullptr) {
      pgstat_progress_update_param(PROGRESS_CLUSTER_PHASE, PROGRESS_CLUSTER_PHASE_INDEX_SCAN_HEAP);
      pgstat_progress_update_param(PROGRESS_CLUSTER_INDEX_RELID, RelationGetRelid(index));
      index_scan_ = WINNOW_BEGIN_INDEX_SCAN(table, index, SnapshotAny, 0);
      index_rescan(index_scan_, nullptr, 0, nullptr, 0);
    } else {
      pgstat_progress_update_param(PROGRESS_CLUSTER_PHASE, PROGRESS_CLUSTER_PHASE_SEQ_SCAN_HEAP);
      pgstat_progress_update_param(PROGRESS_CLUSTER_TOTAL_HEAP_BLKS,
                                   RelationGetNumberOfBlocks(table));
      // Starting at the first page keeps the order that the zone maps profit from.
      table_scan_ = table_beginscan_strat(table, SnapshotAny, 0, nullptr, true, false);
    }
  }

  TupleTableSlot* next() {
    CHECK_FOR_INTERRUPTS();
    if (index_scan_ != nullptr) {
      return index_getnext_slot(index_scan_, ForwardScanDirection, slot_) ? slot_ : nullptr;
    }
    if (!table_scan_getnextslot(table_scan_, ForwardScanDirection, slot_)) return nullptr;
    pgstat_progress_update_param(PROGRESS_CLUSTER_HEAP_BLKS_SCANNED,
                                 ItemPointerGetBlockNumber(&slot_->tts_tid) + 1);
    return slot_;
  }

  void end() {
    ExecDropSingleTupleTableSlot(slot_);
    if (index_scan_ != nullptr) index_endscan(index_scan_);
    if (table_scan_ != nullptr) table_endscan(table_scan_);
  }

 private:
  TupleTableSlot* slot_;
  IndexScanDesc index_scan_ = nullptr;
  TableScanDesc table_scan_ = nullptr;
};

HTSV_Result state_of(const BufferHeapTupleTableSlot* row, TransactionId oldest_xmin) {
  LockBuffer(row->buffer, BUFFER_LOCK_SHARE);
  const HTSV_Result state = HeapTupleSatisfiesVacuum(row->base.tuple, oldest_xmin, row->buffer);
  LockBuffer(row->buffer, BUFFER_LOCK_UNLOCK);
  return state;
}

void add_sorted(Tuplesortstate* sort, NewRows& new_rows) {
  pgstat_progress_update_param(PROGRESS_CLUSTER_PHASE, PROGRESS_CLUSTER_PHASE_SORT_TUPLES);
  tuplesort_performsort(sort);
  pgstat_progress_update_param(PROGRESS_CLUSTER_PHASE, PROGRESS_CLUSTER_PHASE_WRITE_NEW_HEAP);
  while (HeapTuple tuple = tuplesort_getheaptuple(sort, true)) {
    CHECK_FOR_INTERRUPTS();
    new_rows.add(tuple);
  }
  tuplesort_end(sort);
}

}  // namespace

void rewrite_table(Relation old_table, Relation new_table, Relation index, bool use_sort,
                   TransactionId oldest_xmin, TransactionId* freeze_xid, MultiXactId* freeze_multi,
                   double* kept, double* removed, double* recently_dead) {
  RewriteState rewriter =
      begin_heap_rewrite(old_table, new_table, oldest_xmin, *freeze_xid, *freeze_multi);
  Tuplesortstate* sort =
      use_sort ? tuplesort_begin_cluster(RelationGetDescr(old_table), index, maintenance_work_mem,
                                         nullptr, TUPLESORT_NONE)
               : nullptr;
  NewRows new_rows(old_table, new_table, rewriter);
  OldRows old_rows(old_table, use_sort ? nullptr : index);
  while (TupleTableSlot* slot = old_rows.next()) {
    const BufferHeapTupleTableSlot* stored = heap_slot_of(slot);
    const HTSV_Result state = state_of(stored, oldest_xmin);
    if (state == HEAPTUPLE_DEAD) {
      ++*removed;
      // Its predecessor, which was held back as recently dead, goes with it.
      if (rewrite_heap_dead_tuple(rewriter, stored->base.tuple)) {
        ++*removed;
        --*recently_dead;
      }
      continue;
    }
    if (state == HEAPTUPLE_RECENTLY_DEAD || state == HEAPTUPLE_DELETE_IN_PROGRESS) ++*recently_dead;
    pgstat_progress_update_param(PROGRESS_CLUSTER_HEAP_TUPLES_SCANNED, static_cast<int64>(++*kept));

    HeapTuple tuple = ExecFetchSlotHeapTuple(slot, false, nullptr);
    if (sort != nullptr) {
      tuplesort_putheaptuple(sort, tuple);
    } else {
      new_rows.add(tuple);
    }
  }
  old_rows.end();
  if (sort != nullptr) add_sorted(sort, new_rows);
  new_rows.end();
}

}  // namespace winnow

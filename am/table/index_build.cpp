// Feeds a table's rows to an index that is being built or validated. Heap's own loops refuse other
// access methods, so these apply its rules of visibility and HOT chains to our slot.
#include "am/table/callbacks.hpp"
#include "am/table/slot.hpp"

extern "C" {
#include "access/genam.h"
#include "catalog/index.h"
#include "commands/progress.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "pgstat.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "storage/procarray.h"
#include "utils/snapmgr.h"
#include "utils/tuplesort.h"
}

namespace winnow {
namespace {

Bitmapset* indexed_attributes(const IndexInfo* info) {
  Bitmapset* attributes = nullptr;
  for (int i = 0; i < info->ii_NumIndexAttrs; ++i) {
    const AttrNumber attribute = info->ii_IndexAttrNumbers[i];
    if (attribute == InvalidAttrNumber) continue;
    attributes = bms_add_member(attributes, attribute - FirstLowInvalidHeapAttributeNumber);
  }
  pull_varattnos(reinterpret_cast<Node*>(info->ii_Expressions), 1, &attributes);
  pull_varattnos(reinterpret_cast<Node*>(info->ii_Predicate), 1, &attributes);
  return attributes;
}

// The rows of a scan, as the entries of an index. It has no destructor, so its methods may raise.
class IndexRows {
 public:
  IndexRows(TableScanDesc scan, IndexInfo* info, bool progress)
      : scan_(reinterpret_cast<HeapScanDesc>(scan)),
        info_(info),
        progress_(progress),
        state_(CreateExecutorState()),
        slot_(table_slot_create(scan->rs_rd, nullptr)),
        predicate_(ExecPrepareQual(info->ii_Predicate, state_)) {
    GetPerTupleExprContext(state_)->ecxt_scantuple = slot_;
    Bitmapset* attributes = indexed_attributes(info);
    read_only_columns(slot_, attributes);
    bms_free(attributes);
    if (progress_) pgstat_progress_update_param(PROGRESS_SCAN_BLOCKS_TOTAL, scan_->rs_nblocks);
  }

  bool next() {
    CHECK_FOR_INTERRUPTS();
    if (!table_scan_getnextslot(&scan_->rs_base, ForwardScanDirection, slot_)) return false;
    if (scan_->rs_cblock != block_) {
      block_ = scan_->rs_cblock;
      find_roots();
      if (progress_) pgstat_progress_update_param(PROGRESS_SCAN_BLOCKS_DONE, blocks_done());
    }
    return true;
  }

  HeapTuple tuple() const { return &scan_->rs_ctup; }
  Buffer buffer() const { return scan_->rs_cbuf; }
  Relation table() const { return scan_->rs_base.rs_rd; }

  // An index names the head of a HOT chain.
  ItemPointerData root() {
    ItemPointerData tid = tuple()->t_self;
    if (!HeapTupleIsHeapOnly(tuple())) return tid;
    const OffsetNumber offset = ItemPointerGetOffsetNumber(&tid);
    if (roots_[offset - 1] == InvalidOffsetNumber) find_roots();  // the chain has grown since
    if (!OffsetNumberIsValid(roots_[offset - 1])) {
      ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
              errmsg("heap-only row (%u,%u) of table \"%s\" is in no chain", block_, offset,
                     RelationGetRelationName(table())));
    }
    ItemPointerSetOffsetNumber(&tid, roots_[offset - 1]);
    return tid;
  }

  // False if a partial index leaves the row out.
  bool form_entry(Datum* values, bool* is_null) {
    ResetPerTupleExprContext(state_);
    if (!ExecQual(predicate_, GetPerTupleExprContext(state_))) return false;
    FormIndexDatum(info_, slot_, state_, values, is_null);
    return true;
  }

  void end() {
    if (progress_) pgstat_progress_update_param(PROGRESS_SCAN_BLOCKS_DONE, scan_->rs_nblocks);
    ExecDropSingleTupleTableSlot(slot_);
    table_endscan(&scan_->rs_base);
    FreeExecutorState(state_);
    info_->ii_ExpressionsState = NIL;  // these were in the executor's memory
    info_->ii_PredicateState = nullptr;
  }

 private:
  void find_roots() {
    LockBuffer(buffer(), BUFFER_LOCK_SHARE);
    heap_get_root_tuples(BufferGetPage(buffer()), roots_);
    LockBuffer(buffer(), BUFFER_LOCK_UNLOCK);
  }

  int64 blocks_done() const {
    const auto* shared = reinterpret_cast<ParallelBlockTableScanDesc>(scan_->rs_base.rs_parallel);
    const BlockNumber start = shared != nullptr ? shared->phs_startblock : scan_->rs_startblock;
    return block_ >= start ? block_ - start : scan_->rs_nblocks - start + block_;
  }

  HeapScanDesc scan_;
  IndexInfo* info_;
  bool progress_;
  EState* state_;
  TupleTableSlot* slot_;
  ExprState* predicate_;
  BlockNumber block_ = InvalidBlockNumber;
  OffsetNumber roots_[MaxHeapTuplesPerPage];
};

struct Verdict {
  bool is_indexed = false;
  bool is_alive = false;    // takes part in checks of uniqueness
  bool is_counted = false;  // as ANALYZE would count it
  TransactionId wait_for = InvalidTransactionId;
};

constexpr Verdict kLive{.is_indexed = true, .is_alive = true, .is_counted = true};

// Old snapshots still see a deleted row. If it was HOT-updated the index can name only its
// successor, and so must not serve them.
Verdict judge_deleted(HeapTuple tuple, IndexInfo* info) {
  if (!HeapTupleIsHotUpdated(tuple)) return {.is_indexed = true};
  info->ii_BrokenHotChain = true;
  return {};
}

// The build's lock keeps other writers out, except from a caller that takes `any_visible` row.
Verdict judge_locked(const IndexRows& rows, IndexInfo* info, TransactionId oldest_xmin,
                     bool any_visible) {
  HeapTuple tuple = rows.tuple();
  switch (HeapTupleSatisfiesVacuum(tuple, oldest_xmin, rows.buffer())) {
    case HEAPTUPLE_DEAD:
      break;
    case HEAPTUPLE_LIVE:
      return kLive;
    case HEAPTUPLE_RECENTLY_DEAD:
      return judge_deleted(tuple, info);
    case HEAPTUPLE_INSERT_IN_PROGRESS: {
      const TransactionId inserter = HeapTupleHeaderGetXmin(tuple->t_data);
      if (any_visible || TransactionIdIsCurrentTransactionId(inserter)) return kLive;
      return {.wait_for = inserter};
    }
    case HEAPTUPLE_DELETE_IN_PROGRESS: {
      if (any_visible) return {.is_indexed = true, .is_counted = true};
      const TransactionId deleter = HeapTupleHeaderGetUpdateXid(tuple->t_data);
      if (TransactionIdIsCurrentTransactionId(deleter)) return judge_deleted(tuple, info);
      return {.wait_for = deleter};
    }
  }
  return {};
}

Verdict judge(const IndexRows& rows, IndexInfo* info, TransactionId oldest_xmin, bool any_visible) {
  for (;;) {
    LockBuffer(rows.buffer(), BUFFER_LOCK_SHARE);
    const Verdict verdict = judge_locked(rows, info, oldest_xmin, any_visible);
    LockBuffer(rows.buffer(), BUFFER_LOCK_UNLOCK);
    if (!TransactionIdIsValid(verdict.wait_for)) return verdict;
    XactLockTableWait(verdict.wait_for, rows.table(), &rows.tuple()->t_self,
                      XLTW_InsertIndexUnique);
  }
}

// The TIDs that an index already has, which come sorted. Roots within a page do not.
class IndexedTids {
 public:
  explicit IndexedTids(Tuplesortstate* sorted) : sorted_(sorted) { advance(); }

  // The blocks asked about must not decrease.
  bool contains(ItemPointer tid) {
    if (ItemPointerGetBlockNumber(tid) != block_) read_block(ItemPointerGetBlockNumber(tid));
    return offsets_[ItemPointerGetOffsetNumber(tid)];
  }

 private:
  void advance() {
    Datum value;
    bool is_null;
    has_next_ = WINNOW_NEXT_SORTED_DATUM(sorted_, &value, &is_null);
    if (has_next_) itemptr_decode(&next_, DatumGetInt64(value));
  }

  void read_block(BlockNumber block) {
    block_ = block;
    memset(offsets_, 0, sizeof offsets_);
    for (; has_next_ && ItemPointerGetBlockNumber(&next_) <= block; advance()) {
      const OffsetNumber offset = ItemPointerGetOffsetNumber(&next_);
      if (ItemPointerGetBlockNumber(&next_) == block && offset < lengthof(offsets_)) {
        offsets_[offset] = true;
      }
    }
  }

  Tuplesortstate* sorted_;
  ItemPointerData next_;
  bool has_next_;
  BlockNumber block_ = InvalidBlockNumber;
  bool offsets_[MaxHeapTuplesPerPage + 1];
};

}  // namespace

// A concurrent build indexes what its snapshot sees. Any other reads every row and judges it.
double scan_for_index_build(Relation table, Relation index, IndexInfo* info, bool allow_sync,
                            bool any_visible, bool progress, BlockNumber first_block,
                            BlockNumber block_count, IndexBuildCallback callback, void* state,
                            TableScanDesc scan) {
  const TransactionId oldest_xmin =
      info->ii_Concurrent ? InvalidTransactionId : GetOldestNonRemovableTransactionId(table);
  Snapshot registered = nullptr;
  if (scan == nullptr) {
    if (info->ii_Concurrent) registered = RegisterSnapshot(GetTransactionSnapshot());
    scan = table_beginscan_strat(table, registered != nullptr ? registered : SnapshotAny, 0,
                                 nullptr, true, allow_sync);
  }
  if (!allow_sync) heap_setscanlimits(scan, first_block, block_count);

  const bool sees_all = scan->rs_snapshot == SnapshotAny;
  double counted = 0;
  IndexRows rows(scan, info, progress);
  while (rows.next()) {
    const Verdict verdict = sees_all ? judge(rows, info, oldest_xmin, any_visible) : kLive;
    if (verdict.is_counted) ++counted;
    Datum values[INDEX_MAX_KEYS];
    bool is_null[INDEX_MAX_KEYS];
    if (!verdict.is_indexed || !rows.form_entry(values, is_null)) continue;
    ItemPointerData root = rows.root();
    callback(index, &root, values, is_null, verdict.is_alive, state);
  }
  rows.end();
  if (registered != nullptr) UnregisterSnapshot(registered);
  return counted;
}

void scan_for_index_validation(Relation table, Relation index, IndexInfo* info, Snapshot snapshot,
                               ValidateIndexState* state) {
  IndexedTids indexed(state->tuplesort);
  IndexRows rows(table_beginscan_strat(table, snapshot, 0, nullptr, true, false), info, true);
  while (rows.next()) {
    ++state->htups;
    ItemPointerData root = rows.root();
    Datum values[INDEX_MAX_KEYS];
    bool is_null[INDEX_MAX_KEYS];
    if (indexed.contains(&root) || !rows.form_entry(values, is_null)) continue;
    index_insert(index, values, is_null, &root, table,
                 info->ii_Unique ? UNIQUE_CHECK_YES : UNIQUE_CHECK_NO, false, info);
    ++state->tups_inserted;
  }
  rows.end();
}

}  // namespace winnow

#include "executor/search/table_rows.hpp"

#include <algorithm>

#include "am/table/slot.hpp"

extern "C" {
#include "access/tableam.h"
#include "access/visibilitymap.h"
#include "executor/executor.h"
#include "pgstat.h"
#include "storage/bufmgr.h"
}

namespace winnow {

TableRows::TableRows(ScanState* scan, const SearchPlan& plan, Relation index)
    : scan_(scan), index_(index), plain_columns_(plan.column_count) {
  add_columns(plan);
  recheck_ = pg_call([&] { return ExecInitQual(plan.recheck, &scan->ps); });

  TupleTableSlot* tuple = scan->ss_ScanTupleSlot;
  std::fill_n(tuple->tts_isnull, tuple->tts_tupleDescriptor->natts, true);
}

void TableRows::add_columns(const SearchPlan& plan) {
  List* entries = castNode(CustomScan, scan_->ps.plan)->custom_scan_tlist;
  columns_.reserve(list_length(entries) - list_length(plan.score_calls));
  ListCell* cell;
  foreach (cell, entries) {
    Expr* expression = lfirst_node(TargetEntry, cell)->expr;
    if (!IsA(expression, Var)) continue;
    const AttrNumber attribute = castNode(Var, expression)->varattno;
    ExprState* special =
        attribute > 0 ? nullptr : pg_call([&] { return ExecInitExpr(expression, nullptr); });
    columns_.push_back({foreach_current_index(cell), attribute, special});
  }
}

void TableRows::require(bool recheck, bool spare_columns) {
  rechecks_ = recheck;
  fills_spare_columns_ = recheck || spare_columns;
  filled_columns_ = fills_spare_columns_ ? columns_.size() : plain_columns_;
}

// Plain C, as is the next.
bool TableRows::find(Tid tid) {
  if (fetcher_ == nullptr) {
    fetcher_ = table_index_fetch_begin(scan_->ss_currentRelation);
    row_ = table_slot_create(scan_->ss_currentRelation, &scan_->ps.state->es_tupleTable);
  }
  if (std::exchange(decoded_columns_, filled_columns_) != filled_columns_) {
    Bitmapset* used = nullptr;
    for (size_t i = 0; i < filled_columns_; ++i) {
      used = bms_add_member(used, columns_[i].attribute - FirstLowInvalidHeapAttributeNumber);
    }
    read_only_columns(row_, used);
    bms_free(used);
  }
  ItemPointerData pointer;
  ItemPointerSet(&pointer, tid.block(), tid.offset());
  bool has_more_versions = false;  // never, for an MVCC snapshot
  ++fetches_;
  return table_index_fetch_tuple(fetcher_, &pointer, scan_->ps.state->es_snapshot, row_,
                                 &has_more_versions, nullptr);
}

void TableRows::fill_scan_tuple(TupleTableSlot* row, size_t columns) {
  ExprContext* context = scan_->ps.ps_ExprContext;
  TupleTableSlot* tuple = ExecClearTuple(scan_->ss_ScanTupleSlot);
  context->ecxt_scantuple = row;
  for (size_t i = 0; i < columns; ++i) {
    const Column& column = columns_[i];
    bool* is_null = &tuple->tts_isnull[column.position];
    tuple->tts_values[column.position] =
        column.special != nullptr ? ExecEvalExprSwitchContext(column.special, context, is_null)
                                  : slot_getattr(row, column.attribute, is_null);
  }
  // For WHERE CURRENT OF.
  tuple->tts_tid = row->tts_tid;
  tuple->tts_tableOid = row->tts_tableOid;
  context->ecxt_scantuple = ExecStoreVirtualTuple(tuple);
}

void TableRows::take(TupleTableSlot* row) {
  pg_call([&] {
    ResetExprContext(scan_->ps.ps_ExprContext);
    fill_scan_tuple(row, columns_.size());
  });
}

bool TableRows::fetch(Tid tid) {
  return pg_call([&] {
    ResetExprContext(scan_->ps.ps_ExprContext);
    pgstat_count_index_tuples(index_, 1);
    if (!find(tid)) return false;
    pgstat_count_heap_fetch(index_);
    fill_scan_tuple(row_, filled_columns_);
    return !rechecks_ || ExecQual(recheck_, scan_->ps.ps_ExprContext);
  });
}

bool TableRows::seems_present(Tid tid) {
  if (rechecks_) return fetch(tid);
  return pg_call([&] {
    return VM_ALL_VISIBLE(scan_->ss_currentRelation, tid.block(), &visibility_page_) || find(tid);
  });
}

void TableRows::release() {
  pg_call([&] {
    ExecClearTuple(scan_->ss_ScanTupleSlot);
    if (fetcher_ != nullptr) {
      ExecClearTuple(row_);
      table_index_fetch_reset(fetcher_);
    }
    if (BufferIsValid(visibility_page_)) ReleaseBuffer(visibility_page_);
    visibility_page_ = InvalidBuffer;
  });
}

void TableRows::close() {
  release();
  if (fetcher_ != nullptr) pg_call([&] { table_index_fetch_end(fetcher_); });
  fetcher_ = nullptr;
}

}  // namespace winnow

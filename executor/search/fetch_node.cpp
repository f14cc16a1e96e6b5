#include "executor/search/fetch_node.hpp"

#include <algorithm>

#include "executor/custom_node.hpp"

extern "C" {
#include "access/tableam.h"
}

namespace winnow {
namespace {

struct FetchState {
  CustomScanState scan;
  FetchPlan plan;
  Relation table;
  IndexFetchTableData* fetcher;
  TupleTableSlot* row;
};

// The node gives up its table, or WHERE CURRENT OF would take it for a plain scan of that.
void begin(CustomScanState* node, EState* executor, int flags) {
  auto* state = reinterpret_cast<FetchState*>(node);
  begin_children(node, executor, flags);
  state->plan = load_plan<FetchPlan>(castNode(CustomScan, node->ss.ps.plan));
  state->table = std::exchange(node->ss.ss_currentRelation, nullptr);
  state->fetcher = table_index_fetch_begin(state->table);
  state->row = table_slot_create(state->table, &executor->es_tupleTable);
}

// The TID is the row's own, or the index's, where its chain of HOT updates starts.
void fetch(FetchState* state, ItemPointerData tid) {
  Snapshot snapshot = state->scan.ss.ps.state->es_snapshot;
  bool has_more_versions = false;
  if (!table_tuple_fetch_row_version(state->table, &tid, snapshot, state->row) &&
      !table_index_fetch_tuple(state->fetcher, &tid, snapshot, state->row, &has_more_versions,
                               nullptr)) {
    elog(ERROR, "a row that was visible can no longer be fetched");
  }
}

TupleTableSlot* execute(CustomScanState* node) {
  auto* state = reinterpret_cast<FetchState*>(node);
  ExprContext* context = node->ss.ps.ps_ExprContext;
  ResetExprContext(context);
  TupleTableSlot* input = ExecProcNode(child_of(node));
  if (TupIsNull(input)) return nullptr;
  slot_getallattrs(input);
  const Datum tid = input->tts_values[state->plan.tid_position];
  fetch(state, *reinterpret_cast<ItemPointer>(DatumGetPointer(tid)));

  TupleTableSlot* tuple = ExecClearTuple(node->ss.ss_ScanTupleSlot);
  const int count = input->tts_tupleDescriptor->natts;
  Datum* values = std::copy_n(input->tts_values, count, tuple->tts_values);
  bool* are_null = std::copy_n(input->tts_isnull, count, tuple->tts_isnull);
  for (int i = 0; i < list_length(state->plan.attributes); ++i) {
    values[i] = slot_getattr(state->row, list_nth_int(state->plan.attributes, i), &are_null[i]);
  }
  context->ecxt_scantuple = ExecStoreVirtualTuple(tuple);
  return node->ss.ps.ps_ProjInfo != nullptr ? ExecProject(node->ss.ps.ps_ProjInfo) : tuple;
}

void end(CustomScanState* node) {
  auto* state = reinterpret_cast<FetchState*>(node);
  ExecClearTuple(state->row);
  table_index_fetch_end(state->fetcher);
  ExecEndNode(child_of(node));
}

const CustomExecMethods kExecMethods{.CustomName = kFetchScanName,
                                     .BeginCustomScan = begin,
                                     .ExecCustomScan = execute,
                                     .EndCustomScan = end,
                                     .ReScanCustomScan = rescan_children};

}  // namespace

const CustomScanMethods kFetchScanMethods{kFetchScanName, make_state<FetchState, kExecMethods>};

}  // namespace winnow

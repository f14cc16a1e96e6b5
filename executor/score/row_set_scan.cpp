#include "executor/score/row_set_scan.hpp"

#include <deque>

#include "executor/filter/filter_state.hpp"
#include "executor/plan_fields.hpp"
#include "executor/score/row_set.hpp"

extern "C" {
#include "access/genam.h"
#include "executor/executor.h"
#include "utils/rel.h"
}

namespace winnow {
namespace {

constexpr const char* kName = "Winnow Row Set";

struct RowSetNode {
  CustomScanState state;
  List* indexes;                     // open
  std::deque<FilterState>* filters;  // owned by the executor's memory
  bool is_done;
};

RowSetNode& node_of(CustomScanState* node) { return *reinterpret_cast<RowSetNode*>(node); }

void begin(CustomScanState* node, EState* executor, int /*flags*/) {
  const auto plan = load_plan<RowSetPlan>(castNode(CustomScan, node->ss.ps.plan));
  RowSetNode& scan = node_of(node);
  scan.filters =
      pg_entry([&] { return make_in_context<std::deque<FilterState>>(executor->es_query_cxt); });
  for (int i = 0; i < list_length(plan.indexes); ++i) {
    Relation index = index_open(list_nth_oid(plan.indexes, i), AccessShareLock);
    scan.indexes = lappend(scan.indexes, index);
    pg_entry([&] {
      scan.filters->emplace_back(index, static_cast<List*>(list_nth(plan.filters, i)),
                                 static_cast<List*>(list_nth(plan.values, i)), &node->ss.ps);
    });
  }
}

int64_t make_set(RowSetNode& scan) {
  const PlanState& node = scan.state.ss.ps;
  RowSet& set = RowSet::make(node.state->es_query_cxt);
  for (int i = 0; FilterState & filter : *scan.filters) {
    const auto* index = static_cast<Relation>(list_nth(scan.indexes, i++));
    set.add_rows(index->rd_index->indrelid, RelationGetRelid(index),
                 filter.evaluate(node.ps_ExprContext, FilterState::Errors::AtOnce),
                 node.state->es_snapshot);
  }
  return set.id();
}

TupleTableSlot* execute(CustomScanState* node) {
  if (std::exchange(node_of(node).is_done, true)) return nullptr;
  TupleTableSlot* row = ExecClearTuple(node->ss.ps.ps_ResultTupleSlot);
  MemoryContext previous = MemoryContextSwitchTo(node->ss.ps.state->es_query_cxt);
  row->tts_values[0] = Int64GetDatum(pg_entry([&] { return make_set(node_of(node)); }));
  row->tts_isnull[0] = false;
  MemoryContextSwitchTo(previous);
  return ExecStoreVirtualTuple(row);
}

void rescan(CustomScanState* node) { node_of(node).is_done = false; }

void end(CustomScanState* node) {
  ListCell* cell;
  foreach (cell, node_of(node).indexes) index_close(static_cast<Relation>(lfirst(cell)), NoLock);
}

const CustomExecMethods kExecMethods = {.CustomName = kName,
                                        .BeginCustomScan = begin,
                                        .ExecCustomScan = execute,
                                        .EndCustomScan = end,
                                        .ReScanCustomScan = rescan};

Node* create_state(CustomScan* /*plan*/) {
  RowSetNode* node = palloc0_object(RowSetNode);
  NodeSetTag(node, T_CustomScanState);
  node->state.methods = &kExecMethods;
  return reinterpret_cast<Node*>(node);
}

}  // namespace

const CustomScanMethods kRowSetScanMethods = {kName, create_state};

}  // namespace winnow

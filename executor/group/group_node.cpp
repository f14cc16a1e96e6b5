#include "executor/group/group_node.hpp"

#include <algorithm>

#include "am/pg/explain.hpp"
#include "am/pg/expressions.hpp"
#include "executor/custom_node.hpp"
#include "executor/group/places.hpp"

extern "C" {
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/fmgroids.h"
#include "utils/ruleutils.h"
}

namespace winnow {
namespace {

struct GroupState {
  CustomScanState scan;
  GroupPlan plan;
  Places* places;
  bool is_done;
};

void begin(CustomScanState* node, EState* executor, int flags) {
  auto* state = reinterpret_cast<GroupState*>(node);
  begin_children(node, executor, flags);
  state->plan = load_plan<GroupPlan>(castNode(CustomScan, node->ss.ps.plan));
  state->places = new (palloc(sizeof(Places))) Places(state->plan, &node->ss.ps, child_of(node));
}

TupleTableSlot* scan_tuple(GroupState* state, TupleTableSlot* row, const Place& place) {
  TupleTableSlot* tuple = ExecClearTuple(state->scan.ss.ss_ScanTupleSlot);
  const int count = ExecGetResultType(child_of(&state->scan))->natts;
  slot_getallattrs(row);
  std::fill_n(tuple->tts_isnull, tuple->tts_tupleDescriptor->natts, false);
  std::copy_n(row->tts_isnull, count, tuple->tts_isnull);
  Datum* next = std::copy_n(row->tts_values, count, tuple->tts_values);
  for (const Oid function : state->plan.functions) {
    *next++ = Int64GetDatum(function == F_ROW_NUMBER ? place.row_number
                            : function == F_RANK_    ? place.rank
                                                     : place.dense_rank);
  }
  return ExecStoreVirtualTuple(tuple);
}

// Not ExecScan, which under EvalPlanQual would take the node for a pushed-down join.
TupleTableSlot* execute(CustomScanState* node) {
  auto* state = reinterpret_cast<GroupState*>(node);
  ExprContext* context = node->ss.ps.ps_ExprContext;
  while (!state->is_done) {
    CHECK_FOR_INTERRUPTS();
    Place place{};
    TupleTableSlot* row = state->places->next(&place);
    if (row == nullptr) break;
    if (!state->plan.functions.empty() || place.row_number == 1) {
      context->ecxt_scantuple = scan_tuple(state, row, place);
      if (ExecQual(node->ss.ps.qual, context)) {
        ProjectionInfo* projection = node->ss.ps.ps_ProjInfo;
        return projection != nullptr ? ExecProject(projection) : context->ecxt_scantuple;
      }
    }
    InstrCountFiltered1(node, 1);
    state->is_done = state->plan.keys.size() == 0;
  }
  return nullptr;
}

void rescan(CustomScanState* node) {
  auto* state = reinterpret_cast<GroupState*>(node);
  state->places->reset();
  state->is_done = false;
  rescan_children(node);
}

void end(CustomScanState* node) {
  reinterpret_cast<GroupState*>(node)->places->reset();
  ExecEndNode(child_of(node));
}

void explain(CustomScanState* node, List* ancestors, ExplainState* output) {
  const GroupPlan& plan = reinterpret_cast<GroupState*>(node)->plan;
  List* context = set_deparse_context_plan(output->deparse_cxt, node->ss.ps.plan, ancestors);
  const List* columns = castNode(CustomScan, node->ss.ps.plan)->custom_scan_tlist;
  const bool qualifies = output->verbose || list_length(output->rtable) > 1;
  List* keys = NIL;
  for (const AttrNumber number : plan.keys.numbers) {
    Expr* key = list_nth_node(TargetEntry, columns, number - 1)->expr;
    keys = lappend(keys, deparse_expression(as_node(key), context, qualifies, true));
  }
  if (keys == NIL) return;
  ExplainPropertyList(plan.functions.empty() ? "First Row Of Each" : "Partition By", keys, output);
}

const CustomExecMethods kExecMethods{.CustomName = kGroupScanName,
                                     .BeginCustomScan = begin,
                                     .ExecCustomScan = execute,
                                     .EndCustomScan = end,
                                     .ReScanCustomScan = rescan,
                                     .ExplainCustomScan = explain};

}  // namespace

const CustomScanMethods kGroupScanMethods{kGroupScanName, make_state<GroupState, kExecMethods>};

}  // namespace winnow

#include "executor/aggregate/finish_node.hpp"

#include <algorithm>

#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "executor/aggregate/value_aggregates.hpp"
#include "executor/custom_node.hpp"

extern "C" {
#include "executor/executor.h"
}

namespace winnow {
namespace {

struct CountedColumn {
  int position;
  ValueAggregate aggregate;
};

struct FinishState {
  CustomScanState scan;
  List* counted;  // of CountedColumn
};

void begin(CustomScanState* node, EState* executor, int flags) {
  const CustomScan* scan = castNode(CustomScan, node->ss.ps.plan);
  PlanState* child = outerPlanState(node) = ExecInitNode(outerPlan(scan), executor, flags);
  const auto plan = load_plan<FinishPlan>(scan);
  List*& counted = reinterpret_cast<FinishState*>(node)->counted;
  for (int i = 0; i < list_length(plan.counted_columns); ++i) {
    const int position = list_nth_int(plan.counted_columns, i);
    const Expr* aggregate = list_nth_node(TargetEntry, scan->custom_scan_tlist, position)->expr;
    const auto* direct = static_cast<List*>(list_nth(plan.fractions, i));
    ExprState* fraction =
        direct != NIL ? ExecInitExpr(as_expr(linitial(direct)), &node->ss.ps) : nullptr;
    counted = append_copy(counted, CountedColumn{position,
                                                 {castNode(Aggref, const_cast<Expr*>(aggregate)),
                                                  fraction, castNode(AggState, child)}});
  }
}

void finish_group(CustomScanState* node, TupleTableSlot* group) {
  TupleTableSlot* row = ExecClearTuple(node->ss.ss_ScanTupleSlot);
  slot_getallattrs(group);
  std::copy_n(group->tts_values, group->tts_nvalid, row->tts_values);
  std::copy_n(group->tts_isnull, group->tts_nvalid, row->tts_isnull);

  // A fraction may read the keys.
  ExprContext* context = node->ss.ps.ps_ExprContext;
  context->ecxt_scantuple = ExecStoreVirtualTuple(row);
  MemoryContext previous = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
  for (CountedColumn* column :
       items_of<CountedColumn>(reinterpret_cast<FinishState*>(node)->counted)) {
    Datum& value = row->tts_values[column->position];
    bool& is_null = row->tts_isnull[column->position];
    auto* counts = is_null ? nullptr : reinterpret_cast<ValueCounts*>(DatumGetPointer(value));
    const NullableDatum result = column->aggregate.result(counts, context);
    value = result.value;
    is_null = result.isnull;
  }
  MemoryContextSwitchTo(previous);
}

TupleTableSlot* execute(CustomScanState* node) {
  PlanState* state = &node->ss.ps;
  for (;;) {
    TupleTableSlot* group = ExecProcNode(outerPlanState(node));
    if (TupIsNull(group)) return nullptr;
    ResetExprContext(state->ps_ExprContext);
    finish_group(node, group);
    if (ExecQual(state->qual, state->ps_ExprContext)) break;
    InstrCountFiltered1(node, 1);
  }
  return state->ps_ProjInfo != nullptr ? ExecProject(state->ps_ProjInfo)
                                       : node->ss.ss_ScanTupleSlot;
}

void rescan(CustomScanState* node) {
  if (outerPlanState(node)->chgParam == nullptr) ExecReScan(outerPlanState(node));
}

void end(CustomScanState* node) { ExecEndNode(outerPlanState(node)); }

const CustomExecMethods kExecMethods{.CustomName = kFinishScanName,
                                     .BeginCustomScan = begin,
                                     .ExecCustomScan = execute,
                                     .EndCustomScan = end,
                                     .ReScanCustomScan = rescan};

}  // namespace

const CustomScanMethods kFinishScanMethods{kFinishScanName, make_state<FinishState, kExecMethods>};

}  // namespace winnow

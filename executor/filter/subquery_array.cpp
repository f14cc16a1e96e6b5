#include "executor/filter/subquery_array.hpp"

#include "am/pg/expressions.hpp"

extern "C" {
#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "utils/lsyscache.h"
}

namespace winnow {

// The planner makes a parameter of every other ARRAY(subquery) that has no arguments.
bool is_subquery_list(const Node* expression) {
  if (!IsA(expression, SubPlan)) return false;
  const auto* list = reinterpret_cast<const SubPlan*>(expression);
  return list->subLinkType == ARRAY_SUBLINK && list->args == NIL;
}

Datum evaluate_subquery_list(ExprState** state, ExprContext* context) {
  const SubPlan* list = castNode(SubPlan, (*state)->expr);
  auto* subquery =
      static_cast<PlanState*>(list_nth(context->ecxt_estate->es_subplanstates, list->plan_id - 1));
  MemoryContext previous = MemoryContextSwitchTo(context->ecxt_per_query_memory);
  bool is_null = false;
  Datum array = 0;
  if (bms_is_empty(subquery->plan->extParam)) {
    array = ExecEvalExpr(*state, context, &is_null);
    const Oid type = get_array_type(list->firstColType);
    *state = ExecInitExpr(as_expr(make_constant(type, array)), nullptr);
  } else {
    // A hash table of the same subquery, in a qual, is rebuilt only if it finds these still set.
    Bitmapset* changed = bms_copy(subquery->chgParam);
    MemoryContextSwitchTo(previous);
    array = ExecEvalExpr(*state, context, &is_null);
    subquery->chgParam = bms_join(subquery->chgParam, changed);
  }
  MemoryContextSwitchTo(previous);
  return array;
}

}  // namespace winnow

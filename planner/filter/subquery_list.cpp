#include "planner/filter/subquery_list.hpp"

extern "C" {
#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"
}

namespace winnow {
namespace {

// Every rescan turns the list into a filter again, whereas PostgreSQL keeps its hash table. This
// is also what the planner expects of a function that returns a set.
constexpr double kMostListRows = 1000;

// The list may be computed several times, and must be the same each time.
bool suits_a_list(PlannerInfo* root, const SubPlan* test) {
  if (test->subLinkType != ANY_SUBLINK || !test->useHashTable || list_length(test->paramIds) != 1) {
    return false;
  }
  const auto* level = list_nth_node(PlannerInfo, root->glob->subroots, test->plan_id - 1);
  return planner_subplan_get_plan(root, test)->plan_rows <= kMostListRows &&
         OidIsValid(get_array_type(test->firstColType)) &&
         !contain_volatile_functions(reinterpret_cast<Node*>(level->parse));
}

}  // namespace

Expr* as_array_test(PlannerInfo* root, const SubPlan* test) {
  if (!suits_a_list(root, test) || !IsA(test->testexpr, OpExpr)) return nullptr;
  const OpExpr* comparison = castNode(OpExpr, test->testexpr);
  auto* member = static_cast<Expr*>(lsecond(comparison->args));
  while (IsA(member, RelabelType)) member = castNode(RelabelType, member)->arg;
  if (!IsA(member, Param)) return nullptr;

  // The same plan, read as ARRAY(subquery).
  SubPlan* list = makeNode(SubPlan);
  *list = *test;
  list->subLinkType = ARRAY_SUBLINK;
  list->testexpr = nullptr;
  list->paramIds = NIL;
  list->useHashTable = false;

  ScalarArrayOpExpr* any = makeNode(ScalarArrayOpExpr);
  any->opno = comparison->opno;
  any->opfuncid = comparison->opfuncid;
  any->useOr = true;
  any->inputcollid = comparison->inputcollid;
  any->args = lappend(lappend(NIL, linitial(comparison->args)), list);
  any->location = -1;
  return &any->xpr;
}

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
    *state = ExecInitExpr(&makeConst(type, -1, InvalidOid, -1, array, false, false)->xpr, nullptr);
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

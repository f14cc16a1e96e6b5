#include "planner/filter/subquery_list.hpp"

#include "am/pg/expressions.hpp"

extern "C" {
#include "nodes/nodeFuncs.h"
#include "nodes/plannodes.h"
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
         !contain_volatile_functions(as_node(level->parse));
}

}  // namespace

Expr* as_array_test(PlannerInfo* root, const SubPlan* test) {
  if (!suits_a_list(root, test) || !IsA(test->testexpr, OpExpr)) return nullptr;
  const OpExpr* comparison = castNode(OpExpr, test->testexpr);
  if (!IsA(strip_relabeling(as_node(lsecond(comparison->args))), Param)) return nullptr;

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

}  // namespace winnow

#include "planner/rewrites.hpp"

#include <algorithm>

#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "am/pg/node_search.hpp"
#include "planner/aggregate/subqueries.hpp"
#include "planner/binding/bound_search.hpp"
#include "planner/group/best_rows.hpp"
#include "planner/group/family_hits.hpp"
#include "planner/group/late_groups.hpp"
#include "planner/group/union_types.hpp"
#include "planner/hooks.hpp"

extern "C" {
#include "miscadmin.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/planner.h"
}

namespace winnow {
namespace {

planner_hook_type next_planner = nullptr;

// Whether test(level) holds for the query, or for one in its FROM or WITH. It is asked of all.
template <class Test>
bool any_level(Query* query, const Test& test) {
  check_stack_depth();
  bool is_found = false;
  for (const RangeTblEntry* entry : items_of<RangeTblEntry>(query->rtable)) {
    if (entry->rtekind == RTE_SUBQUERY) is_found |= any_level(entry->subquery, test);
  }
  for (const CommonTableExpr* with : items_of<CommonTableExpr>(query->cteList)) {
    is_found |= any_level(castNode(Query, with->ctequery), test);
  }
  return test(query) || is_found;
}

// The planner charges a join with a unique inner side for its conditions only on the rows that it
// expects to pass them. A search is paid for on all.
Cost cost_of_join_conditions(Plan* plan) {
  if (plan == nullptr) return 0;
  check_stack_depth();
  if (IsA(plan, SubqueryScan))
    return cost_of_join_conditions(castNode(SubqueryScan, plan)->subplan);
  Cost cost = cost_of_join_conditions(plan->lefttree) + cost_of_join_conditions(plan->righttree);
  if (IsA(plan, NestLoop) || IsA(plan, HashJoin) || IsA(plan, MergeJoin)) {
    QualCost conditions;
    cost_qual_eval(&conditions,
                   list_concat_copy(plan->qual, reinterpret_cast<const Join*>(plan)->joinqual),
                   nullptr);
    cost += conditions.per_tuple * plan->lefttree->plan_rows;
  }
  return cost;
}

Cost cost_of(const PlannedStmt* statement) {
  Cost cost = statement->planTree->total_cost + cost_of_join_conditions(statement->planTree);
  for (Plan* plan : items_of<Plan>(statement->subplans)) cost += cost_of_join_conditions(plan);
  return cost;
}

PlannedStmt* cheaper(PlannedStmt* one, PlannedStmt* other) {
  return cost_of(one) < cost_of(other) ? one : other;
}

// Whether it wants the first rows of a search, and has aggregates or subqueries.
bool may_read_groups(Query* level) {
  const auto is_subquery = [](const RangeTblEntry* entry) {
    return entry->rtekind == RTE_SUBQUERY;
  };
  return level->limitCount != nullptr && level->sortClause != NIL &&
         level->commandType == CMD_SELECT && level->rowMarks == NIL &&
         level->setOperations == nullptr &&
         (level->hasAggs || level->hasSubLinks ||
          std::ranges::any_of(items_of<RangeTblEntry>(level->rtable), is_subquery)) &&
         any_node_below(level, [](Node* node, Index) { return is_bound_search(node); }) &&
         !contain_volatile_functions(as_node(level));
}

// A form of the query that reads only the groups of its page, or null.
Query* with_fewer_groups(Query* query) {
  if (!any_level(query, may_read_groups)) return nullptr;
  auto* copy = castNode(Query, copyObjectImpl(query));
  const bool is_changed = any_level(copy, [](Query* level) {
    return may_read_groups(level) && (join_best_rows(level) || look_up_groups(level));
  });
  return is_changed ? copy : nullptr;
}

PlannedStmt* plan_statement(Query* query, const char* text, int options, ParamListInfo values) {
  const planner_hook_type plan = next_planner != nullptr ? next_planner : standard_planner;
  if (!pushdown_enabled()) return plan(query, text, options, values);
  const auto plan_simplified = [&](Query* form) {
    simplify_subqueries(form);
    return plan(form, text, options, values);
  };
  const bool has_family = any_level(query, [](Query* level) {
    cast_inside_branches(level);
    return family_in(level).members != NIL;
  });
  if (!has_family) {
    Query* page = with_fewer_groups(query);
    return page != nullptr ? cheaper(plan_simplified(page), plan_simplified(query))
                           : plan_simplified(query);
  }

  auto* joined = castNode(Query, copyObjectImpl(query));
  any_level(joined, [](Query* level) {
    if (const Family family = family_in(level); family.members != NIL) join_to_hits(level, family);
    return false;
  });
  auto* tested = castNode(Query, copyObjectImpl(query));
  const bool has_tests = any_level(tested, [](Query* level) {
    const Family family = family_in(level);
    if (!only_tests_children(family)) return false;
    test_children(level, family);
    return true;
  });

  // Where other conditions leave few parents, it is cheaper to test those than to find all hits.
  PlannedStmt* best = cheaper(plan_simplified(joined), plan_simplified(query));
  return has_tests ? cheaper(plan_simplified(tested), best) : best;
}

}  // namespace

void register_rewrites() { next_planner = std::exchange(planner_hook, plan_statement); }

}  // namespace winnow

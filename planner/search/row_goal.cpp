#include "planner/search/row_goal.hpp"

#include <algorithm>

#include "am/pg/context_local.hpp"
#include "am/pg/lists.hpp"
#include "am/pg/node_search.hpp"

extern "C" {
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
}

namespace winnow {
namespace {

constexpr int kUnknownGoalRows = 100;
constexpr int kLookAheadRows = 8;
constexpr double kMostMatchesPerRow = 100;
constexpr double kMostGoalRows = 1e8;

bool has_groups(const Query* query) {
  ListCell* cell;
  foreach (cell, query->windowClause) {
    if (lfirst_node(WindowClause, cell)->partitionClause != NIL) return true;
  }
  return query->hasAggs || query->groupClause != NIL || query->groupingSets != NIL;
}

// The planner's own limit_tuples gives up on any window function, and on a parameter.
bool limit_applies(const Query* query) {
  return query->limitCount != nullptr && !has_groups(query);
}

bool has_ordered_window(const Query* query) {
  ListCell* cell;
  foreach (cell, query->windowClause) {
    if (lfirst_node(WindowClause, cell)->orderClause != NIL) return true;
  }
  return false;
}

bool can_evaluate_again(Node* limit) {
  return !contain_volatile_functions(limit) && !contain_subplans(limit);
}

struct RowGoals : std::map<const PlannerInfo*, List*> {};

// Null if none was set.
List* const* row_goal_of(const PlannerInfo* root) {
  return pg_entry([root] {
    const RowGoals& goals = context_local<RowGoals>(root->planner_cxt);
    return goals.contains(root) ? &goals.at(root) : nullptr;
  });
}

List* own_limits(const ::Query* query) {
  if (query->limitCount == nullptr || !can_evaluate_again(query->limitCount) ||
      !can_evaluate_again(query->limitOffset)) {
    return NIL;
  }
  return query->limitOffset != nullptr ? list_make2(query->limitCount, query->limitOffset)
                                       : list_make1(query->limitCount);
}

}  // namespace

List* limits_of(const ::Query* query) {
  List* limits = own_limits(query);
  return is_known_at_start(reinterpret_cast<Node*>(limits)) ? limits : NIL;
}

bool is_known_at_start(Node* expression) {
  return can_evaluate_again(expression) && !any_node(expression, [](Node* node) {
           return IsA(node, Param) && castNode(Param, node)->paramkind != PARAM_EXTERN;
         });
}

void set_row_goal(PlannerInfo* root, List* limits) {
  pg_entry([&] { context_local<RowGoals>(root->planner_cxt)[root] = limits; });
}

bool expects_few_rows(PlannerInfo* root) {
  const Query* query = root->parse;
  return limit_applies(query) ||
         (root->tuple_fraction > 0 && query->limitCount == nullptr && !query->hasAggs) ||
         row_goal_of(root) != nullptr;
}

bool limit_counts_joined_rows(const PlannerInfo* root) {
  const Query* query = root->parse;
  return limit_applies(query) && own_limits(query) != NIL &&
         root->query_pathkeys == root->sort_pathkeys && !root->hasHavingQual &&
         !query->hasWindowFuncs && !query->hasTargetSRFs && query->distinctClause == NIL &&
         query->rowMarks == NIL;
}

bool may_be_null_extended(const PlannerInfo* root, Relids tables) {
  return std::ranges::any_of(items_of<SpecialJoinInfo>(root->join_info_list), [&](auto* join) {
    return bms_overlap(tables, join->syn_righthand) ||
           (join->jointype == JOIN_FULL && bms_overlap(tables, join->syn_lefthand));
  });
}

void plan_first_batch(PlannerInfo* root, double matches_per_row, SearchPlan* plan) {
  if (!expects_few_rows(root)) return;
  const Query* query = root->parse;

  // Coming up short costs another pass, and a few rows too many cost next to nothing.
  List* const* goal = plan->stop == SearchPlan::Stop::Never ? row_goal_of(root) : nullptr;
  const bool drops_rows = matches_per_row > 1 || has_groups(query) ||
                          query->distinctClause != NIL || query->hasTargetSRFs ||
                          query->rowMarks != NIL ||
                          (bms_membership(root->all_baserels) != BMS_SINGLETON &&
                           plan->stop == SearchPlan::Stop::Never);
  const double factor = drops_rows ? 2 * std::clamp(matches_per_row, 1.0, kMostMatchesPerRow) : 1;

  plan->limits = goal != nullptr ? *goal : own_limits(query);
  if (plan->limits == NIL) {
    const double rows = root->tuple_fraction >= 1 ? root->tuple_fraction : kUnknownGoalRows;
    plan->batch_extra = static_cast<int>(std::min(rows * factor, kMostGoalRows));
    return;
  }

  plan->batch_percent = static_cast<int>(100 * factor);
  // These read on until the keys change. Bounds cannot tell a key from the last page's last.
  if (goal != nullptr || (plan->qual_formula && plan->key_formula) ||
      query->limitOption == LIMIT_OPTION_WITH_TIES || has_ordered_window(query) ||
      std::ssize(plan->keys) < list_length(root->query_pathkeys)) {
    plan->batch_extra = kLookAheadRows;
  }
}

}  // namespace winnow

#include "planner/search/row_goal.hpp"

#include <algorithm>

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

// The planner's own limit_tuples gives up on any window function, and on a parameter.
bool limit_applies(const Query* query) {
  ListCell* cell;
  foreach (cell, query->windowClause) {
    const WindowClause* window = lfirst_node(WindowClause, cell);
    if (window->partitionClause != NIL) return false;
  }
  return query->limitCount != nullptr && !query->hasAggs && query->groupClause == NIL &&
         query->groupingSets == NIL;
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

}  // namespace

bool expects_few_rows(PlannerInfo* root) {
  const Query* query = root->parse;
  return limit_applies(query) ||
         (root->tuple_fraction > 0 && query->limitCount == nullptr && !query->hasAggs);
}

void plan_first_batch(PlannerInfo* root, double matches_per_row, SearchPlan* plan) {
  if (!expects_few_rows(root)) return;
  const Query* query = root->parse;

  // Coming up short costs another pass, and a few rows too many cost next to nothing.
  const bool drops_rows = matches_per_row > 1 || query->distinctClause != NIL ||
                          query->hasTargetSRFs || query->rowMarks != NIL ||
                          bms_membership(root->all_baserels) != BMS_SINGLETON;
  const double factor = drops_rows ? 2 * std::clamp(matches_per_row, 1.0, kMostMatchesPerRow) : 1;

  if (query->limitCount == nullptr || !can_evaluate_again(query->limitCount) ||
      !can_evaluate_again(query->limitOffset)) {
    const double rows = root->tuple_fraction >= 1 ? root->tuple_fraction : kUnknownGoalRows;
    plan->batch_extra = static_cast<int>(std::min(rows * factor, kMostGoalRows));
    return;
  }

  plan->limits = list_make1(query->limitCount);
  if (query->limitOffset != nullptr) plan->limits = lappend(plan->limits, query->limitOffset);
  plan->batch_percent = static_cast<int>(100 * factor);
  // These read on until the keys change. Bounds cannot tell a key from the last page's last.
  if ((plan->qual_formula && plan->key_formula) || query->limitOption == LIMIT_OPTION_WITH_TIES ||
      has_ordered_window(query) || std::ssize(plan->keys) < list_length(root->query_pathkeys)) {
    plan->batch_extra = kLookAheadRows;
  }
}

}  // namespace winnow

#include "planner/search/floor_sharing.hpp"

#include "am/pg/expressions.hpp"
#include "am/pg/node_search.hpp"
#include "planner/search/row_goal.hpp"

extern "C" {
#include "optimizer/pathnode.h"
#include "optimizer/restrictinfo.h"
}

namespace winnow {
namespace {

// With other values, a subquery might start on a partition that was pruned the time before, and so
// use the floor before any scan has noticed the rescan.
bool may_change(const PlannerInfo* root, const RelOptInfo* table, const SearchPlan& plan) {
  if (root->parent_root == nullptr) return false;
  List* inputs = list_make4(extract_actual_clauses(table->baserestrictinfo, false),
                            extract_actual_clauses(table->baserestrictinfo, true), plan.score_calls,
                            plan.limits);
  return any_node(as_node(inputs), [](Node* node) {
    return IsA(node, SubPlan) || IsA(node, AlternativeSubPlan) ||
           (IsA(node, Param) && castNode(Param, node)->paramkind == PARAM_EXEC);
  });
}

}  // namespace

bool can_share_score_floor(PlannerInfo* root, RelOptInfo* partition, const SearchPlan& plan) {
  const SortKey& first = plan.keys.front();
  if (first.kind != SortKey::Kind::Score || !first.descending || plan.limits == NIL ||
      !IS_OTHER_REL(partition) || !limit_counts_joined_rows(root) ||
      bms_membership(root->all_baserels) != BMS_SINGLETON) {
    return false;
  }
  const RelOptInfo* table = find_base_rel(root, bms_singleton_member(partition->top_parent_relids));
  return table->rtekind == RTE_RELATION && !may_change(root, table, plan);
}

}  // namespace winnow

#include "planner/search/score_floor.hpp"

#include "am/pg/node_search.hpp"

extern "C" {
#include "optimizer/paramassign.h"
#include "optimizer/pathnode.h"
#include "optimizer/restrictinfo.h"
}

namespace winnow {
namespace {

// Whether the LIMIT counts the rows of one table, in the order that its scans are asked for.
bool limits_rows_of_one_table(const PlannerInfo* root) {
  const ::Query* query = root->parse;
  return bms_membership(root->all_baserels) == BMS_SINGLETON &&
         root->query_pathkeys == root->sort_pathkeys && !query->hasAggs && !root->hasHavingQual &&
         !query->hasWindowFuncs && !query->hasTargetSRFs && query->groupClause == NIL &&
         query->groupingSets == NIL && query->distinctClause == NIL && query->rowMarks == NIL;
}

// A floor lasts for the statement, so it cannot serve a subquery that runs again with other values.
bool may_change(const PlannerInfo* root, const RelOptInfo* table, const SearchPlan& plan) {
  if (root->parent_root == nullptr) return false;
  List* inputs = list_make4(extract_actual_clauses(table->baserestrictinfo, false),
                            extract_actual_clauses(table->baserestrictinfo, true), plan.score_calls,
                            plan.limits);
  return any_node(reinterpret_cast<Node*>(inputs), [](Node* node) {
    return IsA(node, SubPlan) || IsA(node, AlternativeSubPlan) ||
           (IsA(node, Param) && castNode(Param, node)->paramkind == PARAM_EXEC);
  });
}

}  // namespace

void plan_score_floor(PlannerInfo* root, RelOptInfo* partition, SearchPlan* plan) {
  const SortKey first = SortKey::from_list(static_cast<List*>(linitial(plan->keys)));
  if (first.kind != SortKey::Kind::Score || !first.descending || plan->limits == NIL ||
      !IS_OTHER_REL(partition) || !limits_rows_of_one_table(root)) {
    return;
  }
  RelOptInfo* table = find_base_rel(root, bms_singleton_member(partition->top_parent_relids));
  if (table->rtekind != RTE_RELATION || may_change(root, table, *plan)) return;

  // The parent is never scanned itself, so no foreign data wrapper has a use for this field.
  if (table->fdw_private == nullptr)
    table->fdw_private = makeInteger(assign_special_exec_param(root));
  plan->floor_parameter = intVal(table->fdw_private);
}

ScoreFloor& ScoreFloor::of(EState* executor, int parameter, uint64_t rows) {
  Datum& shared = executor->es_param_exec_vals[parameter].value;
  if (DatumGetPointer(shared) == nullptr) {
    shared = PointerGetDatum(make_in_context<ScoreFloor>(executor->es_query_cxt, rows));
  }
  return *reinterpret_cast<ScoreFloor*>(DatumGetPointer(shared));
}

void ScoreFloor::add(Index scanned_table, std::span<const Hit> hits) {
  if (!counted_.insert(scanned_table).second) return;
  for (const Hit& hit : hits) {
    best_.push(hit.score);
    if (best_.size() > rows_) best_.pop();
  }
}

}  // namespace winnow

#include "planner/search/joined_words.hpp"

#include <algorithm>

#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "am/pg/node_rewrite.hpp"
#include "am/pg/node_search.hpp"
#include "executor/score/score_call.hpp"
#include "planner/search/path_order.hpp"
#include "planner/search/paths.hpp"
#include "planner/search/row_goal.hpp"

extern "C" {
#include "access/stratnum.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/tlist.h"
#include "rewrite/rewriteManip.h"
}

namespace winnow {
namespace {

Relids whole_table(const RelOptInfo* rel) {
  return IS_OTHER_REL(rel) ? rel->top_parent_relids : rel->relids;
}

// A cache of the scan's rows is keyed by the join's clauses, so the words must be in those.
bool is_given(Node* words, const ParamPathInfo* parameters) {
  return !contain_var_clause(words) ||
         std::ranges::any_of(items_of<RestrictInfo>(parameters->ppi_clauses), [&](auto* clause) {
           return any_node(clause->clause, [&](Node* node) { return equal(node, words); });
         });
}

// Null unless it is a search scan, or appends such scans and sequential ones, as of empty
// partitions.
Path* returning(PlannerInfo* root, Path* path, const List* scores) {
  check_stack_depth();
  if (IsA(path, AppendPath)) {
    AppendPath* append = copy_of_node(castNode(AppendPath, path));
    append->subpaths = list_copy(append->subpaths);
    for (Path*& part : items_of<Path>(append->subpaths)) {
      part = returning(root, part, scores);
      if (part == nullptr) return nullptr;
    }
    path = &append->path;
  } else if (IsA(path, CustomPath) && starts_with_search(path)) {
    path = &copy_of_node(castNode(CustomPath, path))->path;
  } else if (path->pathtype == T_SeqScan && IS_OTHER_REL(path->parent)) {
    path = copy_of_node(path);
  } else {
    return nullptr;
  }
  path->pathtarget = copy_pathtarget(path->pathtarget);
  for (Node* score : items_of(scores)) {
    add_column_to_pathtarget(path->pathtarget,
                             as_expr(for_partition(root, path->parent->relid, score)), 0);
  }
  return path;
}

// Of the scores that the path returns beyond its table's own columns, and that `target` has.
Cost cost_of_returned(PlannerInfo* root, const Path* path, const PathTarget* target) {
  List* calls = NIL;
  if (path->param_info != nullptr && path->pathtarget != path->parent->reltarget) {
    for (Node* column :
         items_of(list_difference(path->pathtarget->exprs, path->parent->reltarget->exprs))) {
      if (list_member(target->exprs, column))
        calls = lappend(calls, ScoreCall::in_placeholder(column));
    }
  }
  QualCost cost;
  cost_qual_eval(&cost, calls, root);
  return std::min(cost.per_tuple, target->cost.per_tuple);
}

bool has_member(const PathKey* key, auto test) {
  return std::ranges::any_of(items_of<EquivalenceMember>(key->pk_eclass->ec_members), test);
}

}  // namespace

List* scores_of_joined_words(PlannerInfo* root, RelOptInfo* rel, const ParamPathInfo* parameters) {
  // A join of partitions would rewrite the clauses, and not the scores.
  if (parameters == nullptr ||
      (enable_partitionwise_join && (IS_OTHER_REL(rel) || rel->part_scheme != nullptr)))
    return NIL;
  List* scores = NIL;
  for (const PlaceHolderInfo* info : items_of<PlaceHolderInfo>(root->placeholder_list)) {
    FuncExpr* call = ScoreCall::in_placeholder(as_node(info->ph_var));
    if (call == nullptr || bms_membership(info->ph_eval_at) != BMS_MULTIPLE) continue;
    Node* text = as_node(linitial(pull_vars_of_level(as_node(ScoreCall(call).value(0)), 0)));
    if (!IsA(text, Var) || !bms_is_member(castNode(Var, text)->varno, whole_table(rel))) continue;

    Node* score = as_node(copyObjectImpl(info->ph_var));
    if (Relids joins = WINNOW_NULLING_JOINS(text))
      score = WINNOW_REMOVE_NULLING_JOINS(score, joins, nullptr);
    score = for_partition(root, rel->relid, score);
    const ScoreCall own(ScoreCall::in_placeholder(score));
    bool has_all = true;
    for (int i = 0; i < own.search_count(); ++i) {
      has_all = has_all && is_given(as_node(own.query(i)), parameters) &&
                bms_is_subset(pull_varnos(root, as_node(own.value(i))), rel->relids);
    }
    if (has_all) scores = lappend(scores, score);
  }
  return scores;
}

void return_joined_scores(PlannerInfo* root, RelOptInfo* table) {
  if (root->placeholder_list == NIL || table->reloptkind != RELOPT_BASEREL) return;
  for (Path*& path : items_of<Path>(table->pathlist)) {
    const List* scores = scores_of_joined_words(root, table, path->param_info);
    Path* longer = scores == NIL ? nullptr : returning(root, path, scores);
    if (longer != nullptr) path = longer;
  }
}

// Left as it is, the cost would make PostgreSQL compile the plan.
void discount_joined_scores(PlannerInfo* root, RelOptInfo* join) {
  if (root->placeholder_list == NIL) return;
  bool is_changed = false;
  for (Path* path : items_of<Path>(join->pathlist)) {
    if (!IsA(path, NestPath) || path->pathtarget != join->reltarget) continue;
    const Cost saved =
        cost_of_returned(root, castNode(NestPath, path)->jpath.innerjoinpath, path->pathtarget);
    if (saved == 0) continue;
    path->pathtarget = copy_pathtarget(path->pathtarget);
    path->pathtarget->cost.per_tuple -= saved;
    path->total_cost -= saved * path->rows;
    is_changed = true;
  }
  if (!is_changed) return;
  list_sort(join->pathlist, [](const ListCell* a, const ListCell* b) {
    return compare_path_costs(static_cast<Path*>(lfirst(a)), static_cast<Path*>(lfirst(b)),
                              TOTAL_COST);
  });
}

SearchPlan::Stop stop_of_each_run(PlannerInfo* root, const RelOptInfo* rel,
                                  const ParamPathInfo* parameters, Node* score) {
  Relids outer = parameters->ppi_req_outer;
  if (!limit_counts_joined_rows(root) || root->join_info_list != NIL ||
      !bms_is_subset(root->all_baserels, bms_union(outer, whole_table(rel)))) {
    return SearchPlan::Stop::Never;
  }
  const auto is_score = [&](const EquivalenceMember* member) {
    return IsA(member->em_expr, PlaceHolderVar) &&
           castNode(PlaceHolderVar, member->em_expr)->phid == castNode(PlaceHolderVar, score)->phid;
  };
  const auto is_fixed = [&](const EquivalenceMember* member) {
    return bms_is_subset(member->em_relids, outer);
  };
  for (const PathKey* key : items_of<PathKey>(root->sort_pathkeys)) {
    if (key->pk_eclass->ec_has_volatile) break;
    if (has_member(key, is_fixed)) continue;
    if (!has_member(key, is_score) || !WINNOW_PATHKEY_DESCENDS(key) ||
        !sorts_by_default(key, FLOAT4OID))
      break;
    const bool needs_ties =
        key != llast(root->sort_pathkeys) || root->parse->limitOption == LIMIT_OPTION_WITH_TIES;
    return needs_ties ? SearchPlan::Stop::AfterTies : SearchPlan::Stop::AtLimit;
  }
  return SearchPlan::Stop::Never;
}

}  // namespace winnow

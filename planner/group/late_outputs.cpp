#include "planner/group/late_outputs.hpp"

#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "planner/group/late_pathkeys.hpp"

extern "C" {
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/tlist.h"
}

namespace winnow {
namespace {

// By the measure of make_sort_input_target().
bool is_costly(PlannerInfo* root, Expr* output) {
  QualCost cost;
  cost_qual_eval_node(&cost, as_node(output), root);
  return cost.per_tuple > 10 * cpu_operator_cost;
}

}  // namespace

bool has_effects(const PlannerInfo* root) {
  const ::Query* query = root->parse;
  return query->commandType != CMD_SELECT || query->rowMarks != NIL || query->hasTargetSRFs ||
         contain_volatile_functions(as_node(list_make2(root->processed_tlist, query->havingQual)));
}

// The others keep their places, where WITH TIES looks for its keys.
List* replace_by_inputs(PlannerInfo* root, const List* late, const List* omitted) {
  List* early = NIL;
  List* inputs = NIL;
  for (TargetEntry* entry : items_of<TargetEntry>(root->processed_tlist)) {
    early = lappend(early, flatCopyTargetEntry(entry));
    if (!list_member_ptr(late, entry)) continue;
    llast_node(TargetEntry, early)->expr = as_expr(makeBoolConst(false, true));
    inputs = list_concat(
        inputs,
        pull_var_clause(as_node(entry->expr), PVC_INCLUDE_WINDOWFUNCS | PVC_INCLUDE_PLACEHOLDERS));
  }
  return std::exchange(root->processed_tlist,
                       add_to_flat_tlist(early, list_difference(inputs, omitted)));
}

List* postpone_outputs(PlannerInfo* root, const List* needed) {
  List* late = NIL;
  for (TargetEntry* entry : items_of<TargetEntry>(root->processed_tlist)) {
    if (entry->ressortgroupref == 0 && !list_member_ptr(needed, entry) &&
        is_costly(root, entry->expr)) {
      late = lappend(late, entry);
    }
  }
  return late != NIL ? replace_by_inputs(root, late, NIL) : NIL;
}

void restore_outputs(PlannerInfo* root, RelOptInfo* final, List* outputs, List* pathkeys) {
  root->processed_tlist = outputs;
  PathTarget* target = create_pathtarget(root, outputs);
  root->upper_targets[UPPERREL_FINAL] = target;

  const List* paths = std::exchange(final->pathlist, NIL);
  final->partial_pathlist = NIL;
  const auto offer = [&](Path* path) {
    // A window would compute them before it tests an outer query's conditions.
    if (IsA(path, WindowAggPath) && root->parent_root != nullptr) {
      path = &create_material_path(path->parent, path)->path;
    }
    add_path(final, &create_projection_path(root, path->parent, path, target)->path);
  };
  for (Path* path : items_of<Path>(paths)) {
    Path* sorted = in_order(root, final, path, pathkeys);
    if (sorted != path) offer(sorted);
    offer(path);
  }
}

}  // namespace winnow

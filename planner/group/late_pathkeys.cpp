#include "planner/group/late_pathkeys.hpp"

#include "am/pg/lists.hpp"

extern "C" {
#include "nodes/makefuncs.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
}

namespace winnow {
namespace {

// Gives a new equivalence class the members for partitions that older ones got when those were
// sized.
void add_child_members(PlannerInfo* root, RelOptInfo* parent, int number) {
  Bitmapset* const classes = parent->eclass_indexes;
  if (!root->simple_rte_array[parent->relid]->inh || !bms_is_member(number, classes)) return;
  for (AppendRelInfo* link : items_of<AppendRelInfo>(root->append_rel_list)) {
    RelOptInfo* child = root->simple_rel_array[link->child_relid];
    if (link->parent_relid != parent->relid || child == nullptr || IS_DUMMY_REL(child)) continue;
    parent->eclass_indexes = bms_make_singleton(number);
    add_child_rel_equivalences(root, link, parent, child);
    parent->eclass_indexes = classes;
    add_child_members(root, child, number);
  }
}

}  // namespace

List* append_pathkey(PlannerInfo* root, List* pathkeys, Expr* expression, SortGroupClause clause) {
  const int number = list_length(root->eq_classes);
  clause.tleSortGroupRef = 0;
  List* made = make_pathkeys_for_sortclauses(
      root, list_make1(&clause), list_make1(makeTargetEntry(expression, 1, nullptr, false)));
  if (list_length(root->eq_classes) > number) {
    for (int relid = -1; (relid = bms_next_member(root->all_baserels, relid)) >= 0;) {
      add_child_members(root, find_base_rel(root, relid), number);
    }
  }
  if (made == NIL) return pathkeys;
  for (const PathKey* earlier : items_of<PathKey>(pathkeys)) {
    if (earlier->pk_eclass == linitial_node(PathKey, made)->pk_eclass) return pathkeys;
  }
  return list_concat(pathkeys, made);
}

Path* in_order(PlannerInfo* root, RelOptInfo* rel, Path* path, List* pathkeys) {
  int presorted = 0;
  if (pathkeys_count_contained_in(pathkeys, path->pathkeys, &presorted)) return path;
  if (presorted == 0) return &create_sort_path(root, rel, path, pathkeys, -1)->path;
  return &create_incremental_sort_path(root, rel, path, pathkeys, presorted, -1)->spath.path;
}

bool starts_in_order(const Path* path, const List* pathkeys) {
  return path->pathkeys != NIL && pathkeys != NIL && linitial(path->pathkeys) == linitial(pathkeys);
}

}  // namespace winnow

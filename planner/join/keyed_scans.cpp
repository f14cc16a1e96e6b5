#include "planner/join/keyed_scans.hpp"

#include <algorithm>

#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "planner/join/key_joins.hpp"
#include "planner/search/paths.hpp"

extern "C" {
#include "miscadmin.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
}

namespace winnow {
namespace {

// The search paths that the table would get if the conditions were its own.
List* make_scans(PlannerInfo* root, RelOptInfo* table, List* conditions) {
  RelOptInfo* narrowed = copy_of_node(table);
  narrowed->baserestrictinfo = list_concat_copy(table->baserestrictinfo, conditions);
  narrowed->reltarget = copy_pathtarget(table->reltarget);
  narrowed->pathlist = narrowed->partial_pathlist = narrowed->joininfo = narrowed->indexlist = NIL;
  narrowed->consider_parallel =
      table->consider_parallel && is_parallel_safe(root, as_node(conditions));
  for (const RestrictInfo* condition : items_of<RestrictInfo>(conditions)) {
    narrowed->rows = clamp_row_est(narrowed->rows * condition->norm_selec);
  }

  pg_entry([&] {
    for (const UsableIndex& index : usable_indexes(table)) {
      if (!enforces(push_down_clauses(root, index, conditions), conditions)) continue;
      pg_call([&] {
        IndexOptInfo* info = copy_of_node(index.info);
        info->rel = narrowed;
        info->indrestrictinfo = list_concat_copy(info->indrestrictinfo, conditions);
        narrowed->indexlist = lappend(narrowed->indexlist, info);
      });
    }
    add_search_paths(root, narrowed, planner_rt_fetch(table->relid, root));
  });
  for (Path* scan : items_of<Path>(narrowed->pathlist)) {
    scan->parent = table;
    scan->pathtarget = table->reltarget;
  }
  return narrowed->pathlist;
}

}  // namespace

List* KeyedScans::scans_of(RelOptInfo* table) {
  for (int i = 0; i < list_length(tables_); ++i) {
    if (list_nth(tables_, i) == table) return static_cast<List*>(list_nth(scans_, i));
  }
  tables_ = lappend(tables_, table);
  scans_ = lappend(scans_, make_scans(root_, table, key_conditions_for(root_, table, conditions_)));
  return static_cast<List*>(llast(scans_));
}

Path* KeyedScans::with_parts_replaced(Path* copy, List** parts, List* pathkeys) {
  *parts = list_copy(*parts);
  copy->rows = 0;
  for (Path*& part : items_of<Path>(*parts)) {
    // The plan sorts a part that lacks the order.
    Path* keyed =
        in_place_of(part, pathkeys_contained_in(pathkeys, part->pathkeys) ? pathkeys : NIL);
    if (keyed == nullptr) return nullptr;
    if (pathkeys != NIL || part == linitial(*parts)) {
      copy->startup_cost += keyed->startup_cost - part->startup_cost;
    }
    copy->total_cost += keyed->total_cost - part->total_cost;
    copy->rows += keyed->rows;
    copy->parallel_safe = copy->parallel_safe && keyed->parallel_safe;
    part = keyed;
  }
  copy->startup_cost = std::clamp(copy->startup_cost, 0.0, std::max(copy->total_cost, 0.0));
  return *parts != NIL ? copy : nullptr;
}

Path* KeyedScans::in_place_of(Path* path, List* pathkeys) {
  check_stack_depth();
  if (IsA(path, AppendPath)) {
    AppendPath* append = copy_of_node(castNode(AppendPath, path));
    if (pathkeys == NIL) append->path.pathkeys = NIL;
    return with_parts_replaced(&append->path, &append->subpaths, append->path.pathkeys);
  }
  if (IsA(path, MergeAppendPath)) {
    MergeAppendPath* merge = copy_of_node(castNode(MergeAppendPath, path));
    return with_parts_replaced(&merge->path, &merge->subpaths, path->pathkeys);
  }
  if (IsA(path, ProjectionPath)) {
    Path* input = in_place_of(castNode(ProjectionPath, path)->subpath, pathkeys);
    if (input == nullptr) return nullptr;
    return &create_projection_path(root_, path->parent, input, path->pathtarget)->path;
  }
  if (planner_rt_fetch(path->parent->relid, root_)->inh) return nullptr;
  return get_cheapest_path_for_pathkeys(scans_of(path->parent), pathkeys, nullptr,
                                        pathkeys != NIL ? STARTUP_COST : TOTAL_COST, false);
}

}  // namespace winnow

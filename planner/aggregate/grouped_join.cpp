#include "planner/aggregate/grouped_join.hpp"

#include <algorithm>
#include <utility>

#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "planner/filter/key_subplans.hpp"
#include "planner/join/keyed_scans.hpp"

extern "C" {
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/tlist.h"
}

namespace winnow {
namespace {

// It has no index, which might prove a key unique that now comes in several rows, and no
// partitions to join one by one. No worker joins it. A join can only pass on Vars, so its one path
// has no states.
RelOptInfo* make_stand_in(const GroupedTable& grouped) {
  RelOptInfo* rel = copy_of_node(grouped.table);
  rel->rows = grouped.rows;
  rel->reltarget = create_empty_pathtarget();
  rel->reltarget->exprs = grouped.columns;
  rel->reltarget->width = grouped.path->pathtarget->width;
  rel->indexlist = rel->baserestrictinfo = rel->unique_for_rels = rel->non_unique_for_rels = NIL;
  rel->partial_pathlist = rel->ppilist = NIL;
  rel->consider_parallel = rel->consider_partitionwise_join = false;
  rel->part_scheme = nullptr;

  CustomPath* path = makeNode(CustomPath);
  path->path = *grouped.path;
  NodeSetTag(path, T_CustomPath);
  path->path.pathtype = T_CustomScan;
  path->path.parent = rel;
  path->path.pathtarget = rel->reltarget;
  path->path.rows = rel->rows;
  path->path.parallel_aware = path->path.parallel_safe = false;
  rel->pathlist = lappend(NIL, path);
  set_cheapest(rel);
  return rel;
}

List* placeholders_elsewhere(PlannerInfo* root, const RelOptInfo* table) {
  List* kept = NIL;
  for (PlaceHolderInfo* placeholder : items_of<PlaceHolderInfo>(root->placeholder_list)) {
    if (!bms_equal(placeholder->ph_eval_at, table->relids)) kept = lappend(kept, placeholder);
  }
  return kept;
}

// As in GEQO, the relations of this search are forgotten afterwards.
RelOptInfo* search_joins(PlannerInfo* root, RelOptInfo* stand_in, Relids others) {
  List* rels = lappend(NIL, stand_in);
  for (int relid = -1; (relid = bms_next_member(others, relid)) >= 0;) {
    rels = lappend(rels, find_base_rel(root, relid));
  }
  RelOptInfo* const table = std::exchange(root->simple_rel_array[stand_in->relid], stand_in);
  List* const initial_rels = std::exchange(root->initial_rels, rels);
  List* const join_rels = std::exchange(root->join_rel_list, NIL);
  HTAB* const join_rel_hash = std::exchange(root->join_rel_hash, nullptr);
  List* const placeholders =
      std::exchange(root->placeholder_list, placeholders_elsewhere(root, table));

  RelOptInfo* joined = standard_join_search(root, list_length(rels), rels);

  root->simple_rel_array[stand_in->relid] = table;
  root->initial_rels = initial_rels;
  root->join_rel_list = join_rels;
  root->join_rel_hash = join_rel_hash;
  root->placeholder_list = placeholders;
  return joined;
}

// Puts the grouped path in its stand-in's place, and its states in each row on the way up.
class Substitution {
 public:
  Substitution(const GroupedTable& grouped, const Path* stand_in)
      : grouped_(grouped), stand_in_(stand_in) {}

  // Null if the way leads through a path that some extension has added.
  Path* apply(Path* path) const {
    if (path == stand_in_) return grouped_.path;
    if (!bms_overlap(path->parent->relids, grouped_.table->relids)) return path;
    switch (nodeTag(path)) {
      case T_NestPath:
        return apply_to_join<NestPath>(path);
      case T_MergePath:
        return apply_to_join<MergePath>(path);
      case T_HashPath:
        return apply_to_join<HashPath>(path);
      case T_MaterialPath:
        return apply_below<MaterialPath>(path);
      case T_MemoizePath:
        return apply_below<MemoizePath>(path);
      case T_UniquePath:
        return apply_below<UniquePath>(path);
      default:
        return nullptr;
    }
  }

 private:
  template <class Join>
  Path* apply_to_join(Path* path) const {
    JoinPath& join = copy_of_node(reinterpret_cast<Join*>(path))->jpath;
    // One outer row is only an estimate, and each further one would run the whole scan again.
    const bool would_rescan = IsA(path, NestPath) && join.innerjoinpath == stand_in_;
    join.outerjoinpath = apply(join.outerjoinpath);
    join.innerjoinpath = would_rescan
                             ? &create_material_path(grouped_.path->parent, grouped_.path)->path
                             : apply(join.innerjoinpath);
    if (join.outerjoinpath == nullptr || join.innerjoinpath == nullptr) return nullptr;
    join.path.parallel_safe =
        join.outerjoinpath->parallel_safe && join.innerjoinpath->parallel_safe;
    return with_states(&join.path);
  }

  template <class Parent>
  Path* apply_below(Path* path) const {
    Parent* parent = copy_of_node(reinterpret_cast<Parent*>(path));
    parent->subpath = apply(parent->subpath);
    if (parent->subpath == nullptr) return nullptr;
    parent->path.parallel_safe = parent->subpath->parallel_safe;
    return with_states(&parent->path);
  }

  Path* with_states(Path* path) const {
    path->pathtarget = copy_pathtarget(path->pathtarget);
    for (Expr* state : items_of<Expr>(grouped_.states)) {
      add_column_to_pathtarget(path->pathtarget, state, 0);
    }
    return path;
  }

  const GroupedTable& grouped_;
  const Path* stand_in_;
};

}  // namespace

bool are_repeatable(PlannerInfo* root, const List* conditions) {
  return std::ranges::all_of(items_of<RestrictInfo>(conditions), [&](RestrictInfo* condition) {
    return is_repeatable(root, as_node(condition->clause));
  });
}

bool can_join_groups(PlannerInfo* root) {
  const int count = list_length(root->initial_rels);
  if (count != bms_num_members(root->all_baserels) || count >= geqo_threshold) return false;
  return std::ranges::none_of(items_of<RelOptInfo>(root->initial_rels), [&](RelOptInfo* rel) {
    return !bms_is_empty(rel->lateral_relids) || !are_repeatable(root, rel->joininfo);
  });
}

Path* join_grouped_table(PlannerInfo* root, GroupedTable grouped, Relids others) {
  if (bms_is_empty(others)) return grouped.path;
  if (list_difference(grouped.states, grouped.path->pathtarget->exprs) != NIL) {
    PathTarget* row = create_empty_pathtarget();
    row->exprs = list_concat_copy(grouped.columns, grouped.states);
    row->width = grouped.path->pathtarget->width;
    // A projection of the table itself would be taken to be needless.
    RelOptInfo* groups = fetch_upper_rel(root, UPPERREL_PARTIAL_GROUP_AGG, grouped.table->relids);
    groups->consider_parallel = grouped.table->consider_parallel;
    grouped.path = &create_projection_path(root, groups, grouped.path, row)->path;
  }
  RelOptInfo* stand_in = make_stand_in(grouped);
  const RelOptInfo* joined = search_joins(root, stand_in, others);
  Path* cheapest = joined->cheapest_total_path;
  if (cheapest->param_info != nullptr) return nullptr;
  return Substitution(grouped, stand_in->cheapest_total_path).apply(cheapest);
}

}  // namespace winnow

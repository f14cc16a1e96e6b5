// The planner appends in order only if NULLs sort as they do by default and there is no default
// partition. But no range holds a NULL, so DESC NULLS LAST is as good as DESC, and the default
// partition alone needs merging with the rest.
#include "planner/search/partition_order.hpp"

#include "am/pg/expressions.hpp"
#include "am/pg/versions.hpp"
#include "planner/search/paths.hpp"

extern "C" {
#include "access/stratnum.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "partitioning/partbounds.h"
}

namespace winnow {
namespace {

bool sorts_by_partition_key(const RelOptInfo* table, const PathKey* pathkey) {
  const PartitionScheme scheme = table->part_scheme;
  if (scheme->strategy != PARTITION_STRATEGY_RANGE || scheme->partnatts != 1 ||
      scheme->partopfamily[0] != pathkey->pk_opfamily ||
      scheme->partcollation[0] != pathkey->pk_eclass->ec_collation) {
    return false;
  }
  Expr* key = as_expr(linitial(table->partexprs[0]));
  return find_ec_member_matching_expr(pathkey->pk_eclass, key, table->relids) != nullptr;
}

// A partition with no path in order gets a Sort from the node above it.
Path* quickest_path(RelOptInfo* partition, List* pathkeys) {
  Path* ordered =
      get_cheapest_path_for_pathkeys(partition->pathlist, pathkeys, nullptr, STARTUP_COST, false);
  return ordered != nullptr ? ordered : partition->cheapest_total_path;
}

// Null where there is nothing to gain.
Path* partition_order_path(PlannerInfo* root, RelOptInfo* table, List* pathkeys) {
  if (!IS_SIMPLE_REL(table) || !IS_PARTITIONED_REL(table) || pathkeys == NIL ||
      root->tuple_fraction <= 0) {
    return nullptr;
  }
  const PathKey* first = linitial_node(PathKey, pathkeys);
  if (!sorts_by_partition_key(table, first)) return nullptr;
  const bool descending = WINNOW_PATHKEY_DESCENDS(first);

  List* ranges = NIL;
  Path* others = nullptr;
  bool has_search = false;
  for (int i = -1; (i = bms_next_member(table->live_parts, i)) >= 0;) {
    if (IS_DUMMY_REL(table->part_rels[i])) continue;
    Path* path = quickest_path(table->part_rels[i], pathkeys);
    if (path == nullptr || path->param_info != nullptr) return nullptr;
    has_search = has_search || starts_with_search(path);
    if (i == table->boundinfo->default_index) {
      others = path;
    } else {
      ranges = descending ? lcons(path, ranges) : lappend(ranges, path);
    }
  }
  const bool planner_has_it = others == nullptr && first->pk_nulls_first == descending;
  if (!has_search || planner_has_it || list_length(ranges) < 2) return nullptr;
  // Pruning at run time takes a member of a merge for a partition of the merged table, unless it
  // is a whole table. The ranges of a table that is itself a partition would be misplaced.
  if (others != nullptr && IS_OTHER_REL(table)) return nullptr;

  Path* path = &create_append_path(root, table, ranges, NIL, pathkeys, nullptr, 0, false, -1)->path;
  // The planner charges for starting every partition, in case the first ones have too few rows.
  const auto* earliest = static_cast<const Path*>(linitial(ranges));
  if (pathkeys_contained_in(pathkeys, earliest->pathkeys)) {
    path->startup_cost = earliest->startup_cost;
  }
  if (others != nullptr) {
    path =
        &create_merge_append_path(root, table, list_make2(path, others), pathkeys, nullptr)->path;
  }
  return path;
}

}  // namespace

void add_partition_order_path(PlannerInfo* root, RelOptInfo* table) {
  if (bms_membership(root->all_baserels) == BMS_SINGLETON) return;
  if (Path* path = partition_order_path(root, table, root->query_pathkeys)) add_path(table, path);
}

void add_final_partition_order_path(PlannerInfo* root, RelOptInfo* table, RelOptInfo* ordered) {
  if (root->parse->hasTargetSRFs) return;
  Path* path = partition_order_path(root, table, root->sort_pathkeys);
  if (path == nullptr) return;
  PathTarget* target = root->upper_targets[UPPERREL_ORDERED];
  if (path->pathtarget != target) path = apply_projection_to_path(root, ordered, path, target);
  add_path(ordered, path);
}

}  // namespace winnow

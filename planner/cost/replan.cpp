#include "planner/cost/replan.hpp"

extern "C" {
#include "catalog/pg_class.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
}

namespace winnow {

bool can_plan_again(RelOptInfo* rel, const RangeTblEntry* entry) {
  ListCell* cell;
  foreach (cell, rel->baserestrictinfo) {
    // No other path is allowed.
    if (IsA(lfirst_node(RestrictInfo, cell)->clause, CurrentOfExpr)) return false;
  }
  return RELKIND_HAS_STORAGE(entry->relkind) && entry->tablesample == nullptr && !IS_DUMMY_REL(rel);
}

// This is set_plain_rel_pathlist(), which PostgreSQL does not export.
void plan_again(PlannerInfo* root, RelOptInfo* rel) {
  const double old_rows = rel->rows;
  set_baserel_size_estimates(root, rel);
  for (Index child = rel->relid; root->append_rel_array && root->append_rel_array[child];) {
    child = root->append_rel_array[child]->parent_relid;
    RelOptInfo* parent = root->simple_rel_array[child];
    parent->rows = clamp_row_est(parent->rows + rel->rows - old_rows);
  }

  rel->pathlist = rel->partial_pathlist = rel->ppilist = NIL;
  add_path(rel, create_seqscan_path(root, rel, rel->lateral_relids, 0));
  if (rel->consider_parallel && rel->lateral_relids == nullptr) {
    const int workers =
        compute_parallel_worker(rel, rel->pages, -1, max_parallel_workers_per_gather);
    if (workers > 0) add_partial_path(rel, create_seqscan_path(root, rel, nullptr, workers));
  }
  create_index_paths(root, rel);
  create_tidscan_paths(root, rel);
}

}  // namespace winnow

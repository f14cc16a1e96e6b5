#include "planner/hooks.hpp"

#include "executor/group/group_node.hpp"
#include "executor/score/row_set_scan.hpp"
#include "executor/search/fetch_node.hpp"
#include "executor/search/scan_node.hpp"
#include "planner/aggregate/paths.hpp"
#include "planner/aggregate/row_set_path.hpp"
#include "planner/binding/late_arrays.hpp"
#include "planner/cost/filter_selectivity.hpp"
#include "planner/cost/replan.hpp"
#include "planner/filter/known_analyzers.hpp"
#include "planner/group/paths.hpp"
#include "planner/join/join_search.hpp"
#include "planner/search/joined_words.hpp"
#include "planner/search/late_columns.hpp"
#include "planner/search/partition_order.hpp"
#include "planner/search/path_order.hpp"
#include "planner/search/paths.hpp"
#include "planner/shard/paths.hpp"

extern "C" {
#include "optimizer/paths.h"
#include "optimizer/planner.h"
#include "utils/guc.h"
#include "utils/plancache.h"
}

namespace winnow {
namespace {

bool enable_pushdown = true;

set_rel_pathlist_hook_type previous_rel_hook = nullptr;
create_upper_paths_hook_type previous_upper_hook = nullptr;

void add_rel_paths(PlannerInfo* root, RelOptInfo* rel, Index varno, RangeTblEntry* entry) {
  if (!entry->inh && rel->indexlist != NIL && can_plan_again(rel, entry)) {
    bool knows_more = settle_analyzers(root, rel);
    if (enable_pushdown)
      knows_more |= pg_entry([&] { return correct_row_estimate(root, rel, entry); });
    if (knows_more) plan_again(root, rel);
  }
  if (previous_rel_hook != nullptr) previous_rel_hook(root, rel, varno, entry);
  if (!enable_pushdown) return;
  if (entry->inh) {
    add_partition_order_path(root, rel);
    drop_merge_keys(root, rel);
  } else if (rel->subroot != nullptr && !IS_DUMMY_REL(rel)) {
    correct_place_estimate(root, rel);
  } else if (rel->fdwroutine != nullptr) {
    use_shard_order(root, rel);
  } else if (rel->indexlist != NIL) {
    choose_search_order(root, rel);
    postpone_columns(root, rel);
    pg_entry([&] { add_search_paths(root, rel, entry); });
    limit_search_paths(root, rel);
  }
  return_joined_scores(root, rel);
}

void add_upper_paths(PlannerInfo* root, UpperRelationKind stage, RelOptInfo* input,
                     RelOptInfo* output, void* extra) {
  if (previous_upper_hook != nullptr) previous_upper_hook(root, stage, input, output, extra);
  if (stage == UPPERREL_FINAL) bind_uncosted_searches(root);
  if (!enable_pushdown) return;
  add_aggregate_paths(root, stage, input, output, extra);
  if (stage == UPPERREL_GROUP_AGG) {
    use_row_set_scan(root, input, output);
    use_shard_aggregates(root, input, output, *static_cast<GroupPathExtraData*>(extra));
  }
  add_group_paths(root, stage, input, output);
  if (stage == UPPERREL_FINAL) fetch_late_columns(root, output);
  if (stage == UPPERREL_ORDERED) add_final_partition_order_path(root, input, output);
}

// The switch is for comparing plans, so it applies to statements that are already prepared too.
void replan_on_change(bool enable, void* /*extra*/) {
  if (enable != enable_pushdown) ResetPlanCache();
}

}  // namespace

bool pushdown_enabled() { return enable_pushdown; }

void register_planner_hooks() {
  DefineCustomBoolVariable("winnow.enable_pushdown", "Enables the planner's use of winnow's scans.",
                           "Results are the same without them.", &enable_pushdown, true,
                           PGC_USERSET, GUC_EXPLAIN, nullptr, replan_on_change, nullptr);
  register_search_scan();
  register_aggregate_scans();
  RegisterCustomScanMethods(&kFetchScanMethods);
  RegisterCustomScanMethods(&kGroupScanMethods);
  RegisterCustomScanMethods(&kRowSetScanMethods);

  register_join_hooks();
  previous_rel_hook = set_rel_pathlist_hook;
  set_rel_pathlist_hook = add_rel_paths;
  previous_upper_hook = create_upper_paths_hook;
  create_upper_paths_hook = add_upper_paths;
}

}  // namespace winnow

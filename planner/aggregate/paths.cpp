#include "planner/aggregate/paths.hpp"

#include <algorithm>

#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "executor/aggregate/aggregate_plan.hpp"
#include "executor/aggregate/finish_node.hpp"
#include "executor/aggregate/scan_node.hpp"
#include "executor/aggregate/weights_node.hpp"
#include "executor/aggregate/window_node.hpp"
#include "planner/aggregate/guessed_rows.hpp"
#include "planner/aggregate/join_paths.hpp"
#include "planner/aggregate/partitions.hpp"
#include "planner/aggregate/query_shape.hpp"
#include "planner/aggregate/translation.hpp"
#include "planner/aggregate/window_paths.hpp"
#include "planner/filter/key_subplans.hpp"

extern "C" {
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/prep.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
#include "utils/selfuncs.h"
}

namespace winnow {
namespace {

struct ScanChoice {
  void fields(auto& visit) { visit(table, plan, row); }

  Index table;
  AggregatePlan plan;
  List* row;  // the expressions of the scan tuple
};

Plan* make_scan_plan(PlannerInfo* root, RelOptInfo* /*rel*/, CustomPath* path, List* target_list,
                     List* /*clauses*/, List* /*children*/) {
  const auto choice = from_list<ScanChoice>(path->custom_private);
  CustomScan* plan = makeNode(CustomScan);
  plan->scan.plan.targetlist = target_list;
  plan->scan.scanrelid = choice.table;
  plan->flags = path->flags;
  plan->methods = &kAggregateScanMethods;
  store_plan(choice.plan, plan);
  plan_key_sets(root, plan);
  PathTarget row{.exprs = choice.row};
  plan->custom_scan_tlist = make_tlist_from_pathtarget(&row);
  return &plan->scan.plan;
}

const CustomPathMethods kPathMethods{.CustomName = kAggregateScanName,
                                     .PlanCustomPath = make_scan_plan};

CustomPath* make_scan_path(const TableScan& scan, List* row, ScanRole role, int workers) {
  const double share = 1.0 / (workers + (workers == 0 || parallel_leader_participation ? 1 : 0));
  CustomPath* path = makeNode(CustomPath);
  path->path.pathtype = T_CustomScan;
  path->path.parent = scan.table;
  path->path.pathtarget = scan.target;
  path->path.parallel_aware = workers > 0;
  path->path.parallel_safe = scan.parallel_safe;
  path->path.parallel_workers = workers;
  path->path.rows = scan.rows;
  path->path.startup_cost = path->path.total_cost = scan.startup + scan.run * share;
  path->methods = &kPathMethods;
  ScanChoice choice{scan.table->relid, scan.plan, row};
  choice.plan.role = role;
  path->custom_private = to_list(choice);
  return path;
}

// Counts alone need no node to combine them.
Path* make_count_path(const AggregateRequest& request, const TableScan& scan, RelOptInfo* output) {
  CustomPath* path = make_scan_path(scan, request.aggregates, ScanRole::Final, 0);
  path->flags = CUSTOMPATH_SUPPORT_PROJECTION;
  path->path.parent = output;
  path->path.pathtarget = request.target;
  path->path.parallel_safe = path->path.parallel_safe && output->consider_parallel;
  path->path.rows = 1;
  return &path->path;
}

Path* append_scans(PlannerInfo* root, const AggregateRequest& request, const List* scans,
                   RelOptInfo* input, RelOptInfo* output, int workers, ScanRole role) {
  // A path whose parent is the table gets the table's gating conditions and run-time pruning. Those
  // could leave no scan to yield the empty group.
  RelOptInfo* const parent = request.needs_empty_group ? output : input;
  List* paths = NIL;
  for (int i = 0; i < list_length(scans); ++i) {
    const auto* scan = static_cast<TableScan*>(list_nth(scans, i));
    CustomPath* path = make_scan_path(*scan, scan->target->exprs, role, workers);
    path->path.parallel_safe = path->path.parallel_safe && output->consider_parallel;
    if (request.needs_empty_group) path->path.parent = output;
    if (scan->table == input) return &path->path;
    paths = lappend(paths, path);
  }
  AppendPath* append =
      create_append_path(root, parent, workers > 0 ? NIL : paths, workers > 0 ? paths : NIL, NIL,
                         nullptr, workers, workers > 0 && enable_parallel_append, -1);
  append->path.pathtarget = request.partial_target;
  return &append->path;
}

int worker_count(const List* scans, const RelOptInfo* input, const RelOptInfo* output) {
  if (!input->consider_parallel || !output->consider_parallel) return 0;
  RelOptInfo* table = nullptr;
  double pages = 0;
  for (int i = 0; i < list_length(scans); ++i) {
    const auto* scan = static_cast<TableScan*>(list_nth(scans, i));
    if (!scan->parallel_safe) return 0;
    table = scan->table;
    pages += table->pages;
  }
  return compute_parallel_worker(table, pages, -1, max_parallel_workers_per_gather);
}

// Null if no worker can help.
Path* gather_scans(PlannerInfo* root, const AggregateRequest& request, const List* scans,
                   RelOptInfo* input, RelOptInfo* output) {
  const int workers = worker_count(scans, input, output);
  if (workers == 0) return nullptr;
  Path* partial = append_scans(root, request, scans, input, output, workers, ScanRole::Partial);
  double rows = partial->rows * (workers + 1);
  return &create_gather_path(root, partial->parent, partial, request.partial_target, nullptr, &rows)
              ->path;
}

// Checked first, since the hook runs for every aggregate of every query.
bool may_read_index(PlannerInfo* root, RelOptInfo* input) {
  if (input->reloptkind != RELOPT_JOINREL) return may_have_index(root, input);
  for (RelOptInfo* table : items_of<RelOptInfo>(root->initial_rels)) {
    if (may_have_index(root, table)) return !IS_DUMMY_REL(input);
  }
  return false;
}

void add_grouping_path(PlannerInfo* root, RelOptInfo* input, RelOptInfo* output, List* group_clause,
                       PathTarget* target, List* having) {
  AggregateRequest request{};
  if (!read_grouping(root, group_clause, target, having, &request)) return;
  request.ignores_repeats =
      IS_JOIN_REL(input) &&
      std::ranges::all_of(items_of<Aggref>(request.aggregates), ignores_repeats);
  charge_for_guessed_rows(root, output);
  const double groups = static_cast<Path*>(linitial(output->pathlist))->rows;
  if (Path* path = make_cheapest_aggregate_path(root, request, input, output, groups))
    add_path(output, path);
}

// Under a LIMIT an ordered scan stops early if most rows are distinct. The costs would hide that
// whenever the matches are underestimated, as those of a generic plan often are.
bool suits_distinct(PlannerInfo* root) {
  constexpr double kFewValues = 1000;
  const ::Query* query = root->parse;
  if (query->hasDistinctOn) return false;
  if (root->tuple_fraction <= 0) return true;
  const List* keys = get_sortgrouplist_exprs(query->distinctClause, root->processed_tlist);
  double values = 1;
  for (int i = 0; i < list_length(keys); ++i) {
    VariableStatData key;
    examine_variable(root, as_node(list_nth(keys, i)), 0, &key);
    bool is_guess = false;
    values *= get_variable_numdistinct(&key, &is_guess);
    ReleaseVariableStats(key);
    if (is_guess) return false;
  }
  return values <= kFewValues;
}

}  // namespace

bool may_have_index(PlannerInfo* root, RelOptInfo* table) {
  if (table->reloptkind != RELOPT_BASEREL || table->rtekind != RTE_RELATION) return false;
  const bool has_partitions = planner_rt_fetch(table->relid, root)->inh;
  for (int i = 1; i < root->simple_rel_array_size; ++i) {
    const RelOptInfo* rel = root->simple_rel_array[i];
    if (rel == nullptr || (has_partitions ? !IS_OTHER_REL(rel) : rel != table)) continue;
    for (const IndexOptInfo* index : items_of<IndexOptInfo>(rel->indexlist)) {
      if (index->relam >= FirstNormalObjectId) return !IS_DUMMY_REL(table);
    }
  }
  return false;
}

List* translate_scans(PlannerInfo* root, const AggregateRequest& request, RelOptInfo* table,
                      double groups) {
  if (request.other_columns != NIL ||
      planner_rt_fetch(table->relid, root)->tablesample != nullptr) {
    return NIL;
  }
  List* scans = NIL;
  const auto translate = [&](RelOptInfo* partition, PathTarget* target) {
    scans = lappend(scans, translate_request(root, request, partition, target, groups));
    return llast(scans) != nullptr;
  };
  return all_partitions(root, table, request.partial_target, translate) ? scans : NIL;
}

Path* make_partial_path(PlannerInfo* root, const AggregateRequest& request, const List* scans,
                        RelOptInfo* table, RelOptInfo* output) {
  const bool is_sole = list_length(scans) == 1 && request.key_count == 0;
  Path* serial = append_scans(root, request, scans, table, output, 0,
                              is_sole ? ScanRole::Sole : ScanRole::Partial);
  if (serial->total_cost <= parallel_setup_cost) return serial;
  Path* parallel = gather_scans(root, request, scans, table, output);
  return parallel != nullptr && parallel->total_cost < serial->total_cost ? parallel : serial;
}

Path* combine_rows(PlannerInfo* root, const AggregateRequest& request, Path* rows,
                   RelOptInfo* output, double groups) {
  AggClauseCosts costs{};
  // An aggregate that has a stand-in may have no function to combine its states.
  if (!root->hasNonPartialAggs) get_agg_clause_costs(root, AGGSPLIT_FINAL_DESERIAL, &costs);
  return &create_agg_path(root, output, rows, request.target,
                          request.group_clause == NIL ? AGG_PLAIN : AGG_HASHED,
                          AGGSPLIT_FINAL_DESERIAL, request.group_clause, request.having, &costs,
                          std::min(groups, rows->rows))
              ->path;
}

Path* make_aggregate_path(PlannerInfo* root, const AggregateRequest& request, RelOptInfo* input,
                          RelOptInfo* output, double groups) {
  if (IS_JOIN_REL(input)) return make_joined_aggregate_path(root, request, output, groups);
  const List* scans = translate_scans(root, request, input, groups);
  if (scans == NIL) return nullptr;

  const auto* first = static_cast<TableScan*>(linitial(scans));
  const bool needs_no_combining = first->table == input && first->only_counts &&
                                  request.aggregates != NIL && request.group_clause == NIL &&
                                  request.having == NIL;
  const ScanRole role = list_length(scans) == 1 ? ScanRole::Sole : ScanRole::Partial;
  Path* serial =
      needs_no_combining
          ? make_count_path(request, *first, output)
          : combine_rows(root, request, append_scans(root, request, scans, input, output, 0, role),
                         output, groups);

  if (serial->total_cost <= parallel_setup_cost) return serial;
  Path* gather = gather_scans(root, request, scans, input, output);
  if (gather == nullptr) return serial;
  Path* parallel = combine_rows(root, request, gather, output, groups);
  return parallel->total_cost < serial->total_cost ? parallel : serial;
}

void add_aggregate_paths(PlannerInfo* root, UpperRelationKind stage, RelOptInfo* input,
                         RelOptInfo* output, void* extra) {
  if (stage != UPPERREL_GROUP_AGG && stage != UPPERREL_WINDOW && stage != UPPERREL_DISTINCT) return;
  if (output->pathlist == NIL || !may_read_index(root, input)) return;
  const ::Query* query = root->parse;
  if (stage == UPPERREL_WINDOW) {
    add_window_paths(root, input, output);
  } else if (stage == UPPERREL_GROUP_AGG) {
    Node* having = static_cast<GroupPathExtraData*>(extra)->havingQual;
    add_grouping_path(root, input, output, query->groupClause, output->reltarget,
                      reinterpret_cast<List*>(having));
  } else if (suits_distinct(root)) {
    add_grouping_path(root, input, output, query->distinctClause, root->upper_targets[stage], NIL);
  }
}

void register_aggregate_scans() {
  RegisterCustomScanMethods(&kAggregateScanMethods);
  RegisterCustomScanMethods(&kFinishScanMethods);
  RegisterCustomScanMethods(&kWeightsScanMethods);
  RegisterCustomScanMethods(&kWindowScanMethods);
}

}  // namespace winnow

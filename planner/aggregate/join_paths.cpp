#include "planner/aggregate/join_paths.hpp"

#include <algorithm>

#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "planner/aggregate/grouped_join.hpp"
#include "planner/aggregate/guessed_rows.hpp"
#include "planner/aggregate/join_split.hpp"
#include "planner/aggregate/paths.hpp"
#include "planner/aggregate/translation.hpp"

extern "C" {
#include "catalog/pg_type_d.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/tlist.h"
#include "utils/selfuncs.h"
}

namespace winnow {
namespace {

// Making a state from a value and its weight, and reading it again, in calls of an operator.
constexpr double kWeighValue = 10;

Plan* make_weights_plan(PlannerInfo* /*root*/, RelOptInfo* /*rel*/, CustomPath* path,
                        List* target_list, List* /*clauses*/, List* children) {
  CustomScan* plan = makeNode(CustomScan);
  plan->scan.plan.targetlist = target_list;
  plan->methods = &kWeightsScanMethods;
  plan->custom_plans = children;
  plan->custom_scan_tlist = make_tlist_from_pathtarget(path->path.pathtarget);
  store_plan(from_list<WeightsPlan>(path->custom_private), plan);
  return &plan->scan.plan;
}

const CustomPathMethods kPathMethods{.CustomName = kWeightsScanName,
                                     .PlanCustomPath = make_weights_plan};

Path* make_weights_path(PlannerInfo* root, const AggregateRequest& request, const JoinSplit& split,
                        Path* join, RelOptInfo* output) {
  PathTarget* inputs = create_empty_pathtarget();
  inputs->exprs = split.inputs;
  ProjectionPath* projection =
      create_projection_path(root, join->parent, join, set_pathtarget_cost_width(root, inputs));
  const auto weighed = std::count_if(split.states.begin(), split.states.end(), [](auto source) {
    return source.weight != StateSource::kNone;
  });

  CustomPath* path = makeNode(CustomPath);
  path->path = projection->path;
  NodeSetTag(path, T_CustomPath);
  path->path.pathtype = T_CustomScan;
  path->path.parent = output;
  path->path.pathtarget = copy_pathtarget(request.partial_target);
  for (Expr* column : items_of<Expr>(request.other_columns)) {
    add_column_to_pathtarget(path->path.pathtarget, column, 0);
  }
  path->path.parallel_safe = join->parallel_safe && output->consider_parallel;
  path->path.pathkeys = NIL;
  path->path.rows *= static_cast<double>(request.sets.size());
  path->path.total_cost +=
      path->path.rows * cpu_operator_cost * (1 + kWeighValue * static_cast<double>(weighed));
  path->custom_paths = lappend(NIL, projection);
  path->custom_private = to_list(WeightsPlan{.key_count = request.key_count,
                                             .other_count = list_length(request.other_columns),
                                             .sets = request.sets,
                                             .states = split.states});
  path->methods = &kPathMethods;
  return &path->path;
}

bool is_timestamp(Node* column) {
  return exprType(column) == TIMESTAMPOID || exprType(column) == TIMESTAMPTZOID;
}

// For GROUP BY date_trunc('month', t), any one `t` of a month can stand for all. So the scans find
// the buckets of such keys, but yield a column's value. `scans` are those of the plain columns.
List* sample_buckets(PlannerInfo* root, const JoinSplit& split, RelOptInfo* table, double groups,
                     List* scans) {
  AggregateRequest request = split.below;
  request.partial_target = copy_pathtarget(request.partial_target);
  for (int i = 0; i < request.key_count; ++i) {
    void*& key = lfirst(list_nth_cell(request.partial_target->exprs, i));
    void* const use = list_nth(split.sole_uses, i);
    if (use != nullptr && is_timestamp(as_node(key))) key = use;
  }
  if (equal(request.partial_target->exprs, split.below.partial_target->exprs)) return scans;
  List* const sampling = translate_scans(root, request, table, groups);
  if (sampling == NIL) return scans;

  for (int s = 0; s < list_length(scans); ++s) {
    const auto* plain = static_cast<TableScan*>(list_nth(scans, s));
    auto* scan = static_cast<TableScan*>(list_nth(sampling, s));
    if (scan->plan.index != plain->plan.index) return scans;
    const std::span keys(palloc_array(KeySpec, request.key_count), request.key_count);
    for (size_t i = 0; i < keys.size(); ++i) {
      keys[i] = scan->plan.keys[i];
      keys[i].expression = kNoExpression;
      if (keys[i].field != plain->plan.keys[i].field) return scans;  // the index stores the key
    }
    scan->plan.keys = keys;
    scan->target = plain->target;
  }
  return sampling;
}

// The rows of the request's partial target, from grouping `table` and joining it to `others`.
Path* make_joined_rows(PlannerInfo* root, const AggregateRequest& request, RelOptInfo* table,
                       Relids others, RelOptInfo* output) {
  for (const bool only_counts : {false, true}) {
    JoinSplit split{};
    if (!split_request(root, request, table, others, only_counts, &split)) return nullptr;
    const List* row = split.below.partial_target->exprs;
    List* const keys = list_truncate(list_copy(row), split.below.key_count);
    const double groups = estimate_num_groups(root, keys, table->rows, nullptr, nullptr);
    List* scans = translate_scans(root, split.below, table, groups);
    if (scans == NIL) continue;

    scans = sample_buckets(root, split, table, groups, scans);
    Path* path = make_partial_path(root, split.below, scans, table, output);
    const GroupedTable grouped{
        .table = table,
        .path = path,
        .rows = clamp_row_est(path->rows * likely_rows(root, table) / table->rows),
        .columns = keys,
        .states = split.carried};
    Path* join = join_grouped_table(root, grouped, others);
    return join != nullptr ? make_weights_path(root, request, split, join, output) : nullptr;
  }
  return nullptr;
}

}  // namespace

Path* make_joined_aggregate_path(PlannerInfo* root, const AggregateRequest& request,
                                 RelOptInfo* output, double groups) {
  if (!can_join_groups(root)) return nullptr;
  Path* best = nullptr;
  for (RelOptInfo* table : items_of<RelOptInfo>(root->initial_rels)) {
    if (!may_have_index(root, table)) continue;
    Relids others = bms_difference(root->all_baserels, table->relids);
    Path* rows = make_joined_rows(root, request, table, others, output);
    if (rows == nullptr) continue;
    Path* path = combine_rows(root, request, rows, output, groups);
    if (best == nullptr || compare_path_costs(path, best, TOTAL_COST) < 0) best = path;
  }
  return best;
}

}  // namespace winnow

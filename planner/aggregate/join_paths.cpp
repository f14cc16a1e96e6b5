#include "planner/aggregate/join_paths.hpp"

#include <algorithm>
#include <utility>

#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "planner/aggregate/dropped_rows.hpp"
#include "planner/aggregate/filtering_joins.hpp"
#include "planner/aggregate/grouped_join.hpp"
#include "planner/aggregate/guessed_rows.hpp"
#include "planner/aggregate/join_split.hpp"
#include "planner/aggregate/paths.hpp"
#include "planner/aggregate/stand_ins.hpp"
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
      create_projection_path(root, output, join, set_pathtarget_cost_width(root, inputs));
  const auto weighed = std::count_if(split.states.begin(), split.states.end(), [](auto source) {
    return source.weight != StateSource::kNone;
  });

  CustomPath* path = makeNode(CustomPath);
  path->path = projection->path;
  NodeSetTag(path, T_CustomPath);
  path->path.pathtype = T_CustomScan;
  path->path.pathtarget = copy_pathtarget(request.partial_target);
  for (Expr* column : items_of<Expr>(request.other_columns)) {
    add_column_to_pathtarget(path->path.pathtarget, column, 0);
  }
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

// How many values the keys have, if the table yields its likely rows and not the estimated ones.
double likely_groups(PlannerInfo* root, RelOptInfo* table, List* keys) {
  const double estimate = std::exchange(table->rows, likely_rows(root, table));
  const double groups = estimate_num_groups(root, keys, table->rows, nullptr, nullptr);
  table->rows = estimate;
  return groups;
}

// A facet that is joined keeps all of its values in each group, where one alone keeps its leaders.
Cost cost_of_joined_facets(PlannerInfo* root, RelOptInfo* table, const AggregateRequest& below,
                           const List* keys) {
  double values = 0;
  const Bitmapset* facets = keys != NIL ? facets_of(table, below) : nullptr;
  for (int i = -1; (i = bms_next_member(facets, i)) >= 0;) {
    Node* const value = argument_of(list_nth_node(Aggref, below.aggregates, i), 0);
    values += likely_groups(root, table, lappend(list_copy(keys), value));
  }
  return values * kWeighValue * cpu_operator_cost;
}

Path* cheaper(Path* a, Path* b) {
  return a == nullptr || (b != nullptr && compare_path_costs(b, a, TOTAL_COST) < 0) ? b : a;
}

// The ways to answer a request from the index of one of the joined tables.
class JoinPaths {
 public:
  JoinPaths(PlannerInfo* root, const AggregateRequest& request, RelOptInfo* table,
            RelOptInfo* output, double groups)
      : root_(root), request_(request), table_(table), output_(output), groups_(groups) {}

  Path* cheapest() const {
    Path* best = cheaper(in_one_scan(remaining_joins(nullptr, false)), with_facets_apart());
    RemainingJoins joins = remaining_joins(nullptr, true);
    if (joins.conditions != NIL) best = cheaper(best, in_one_scan(joins));
    if (add_narrowest_join(root_, table_, &joins)) best = cheaper(best, in_one_scan(joins));
    return best;
  }

 private:
  RemainingJoins remaining_joins(const Bitmapset* left_out, bool with_key_sets) const {
    return without_filtering_joins(root_, table_, request_, left_out, with_key_sets);
  }
  Path* joined_rows(const Bitmapset* left_out, const RemainingJoins& joins) const;
  Path* in_one_scan(const RemainingJoins& joins) const;
  Path* with_facets_apart() const;

  PlannerInfo* root_;
  const AggregateRequest& request_;
  RelOptInfo* table_;
  RelOptInfo* output_;
  double groups_;
};

// Rows of the request's partial target.
Path* JoinPaths::joined_rows(const Bitmapset* left_out, const RemainingJoins& joins) const {
  for (const bool only_counts : {false, true}) {
    JoinSplit split{};
    if (!split_request(root_, request_, left_out, table_, joins.others, only_counts, &split)) break;
    split.below.key_conditions = joins.conditions;
    List* const keys =
        list_truncate(list_copy(split.below.partial_target->exprs), split.below.key_count);
    const double groups = estimate_num_groups(root_, keys, table_->rows, nullptr, nullptr);
    List* scans = translate_scans(root_, split.below, table_, groups);
    const auto may_fail = [&](const TableScan* scan) {
      return !bms_is_empty(joins.others) && may_fail_for_a_row(root_, scan->plan);
    };
    if (scans == NIL || std::ranges::any_of(items_of<TableScan>(scans), may_fail)) continue;

    scans = sample_buckets(root_, split, table_, groups, scans);
    Path* rows = make_partial_path(root_, split.below, scans, table_, output_);
    rows->total_cost += cost_of_joined_facets(root_, table_, split.below, keys);
    const double likely = std::min(rows->rows * likely_rows(root_, table_) / table_->rows,
                                   likely_groups(root_, table_, keys) * kUsualSegments);
    rows = join_grouped_table(
        root_, {table_, rows, std::max(likely, rows->rows), keys, split.carried}, joins.others);
    if (rows == nullptr) return nullptr;
    rows = make_weights_path(root_, request_, split, rows, output_);
    rows->total_cost += cost_of_guessed_rows(root_, joins.others);
    return rows;
  }
  return nullptr;
}

Path* JoinPaths::in_one_scan(const RemainingJoins& joins) const {
  Path* rows = joined_rows(nullptr, joins);
  return rows != nullptr ? combine_rows(root_, request_, rows, output_, groups_) : nullptr;
}

// In SELECT winnow.facet(i.tags, 9), winnow.facet(p.kind, 9), only the second needs the join. The
// first is much faster, and for an array only possible, in a scan that has no keys.
Path* JoinPaths::with_facets_apart() const {
  if (request_.key_count > 0) return nullptr;
  const Bitmapset* facets = facets_of(table_, request_);
  if (facets == nullptr) return nullptr;
  const Bitmapset* rest =
      bms_del_members(bms_add_range(nullptr, 0, list_length(request_.aggregates) - 1), facets);
  const RemainingJoins of_facets = remaining_joins(rest, true);
  if (!bms_is_empty(of_facets.others) || bms_is_empty(remaining_joins(facets, true).others)) {
    return nullptr;
  }
  Path* own = joined_rows(rest, of_facets);
  Path* joined = own != nullptr ? joined_rows(facets, remaining_joins(facets, false)) : nullptr;
  if (joined == nullptr) return nullptr;
  AppendPath* both = create_append_path(root_, output_, lappend(lappend(NIL, own), joined), NIL,
                                        NIL, nullptr, 0, false, -1);
  both->path.pathtarget = request_.partial_target;
  return combine_rows(root_, request_, &both->path, output_, groups_);
}

}  // namespace

Path* make_cheapest_aggregate_path(PlannerInfo* root, const AggregateRequest& request,
                                   RelOptInfo* input, RelOptInfo* output, double groups) {
  Path* best = nullptr;
  const bool is_join = IS_JOIN_REL(input) && can_join_groups(root);
  for (RelOptInfo* table : items_of<RelOptInfo>(is_join ? root->initial_rels : NIL)) {
    const RemainingJoins joins = without_filtering_joins(root, table, request, nullptr, true);
    if (!bms_is_empty(joins.others) || !may_have_index(root, table)) continue;
    AggregateRequest alone = request;
    alone.key_conditions = joins.conditions;
    best = cheaper(best, make_path_with_stand_ins(root, alone, table, output, groups));
  }
  return cheaper(best, make_path_with_stand_ins(root, request, input, output, groups));
}

Path* make_joined_aggregate_path(PlannerInfo* root, const AggregateRequest& request,
                                 RelOptInfo* output, double groups) {
  if (!can_join_groups(root)) return nullptr;
  Path* best = nullptr;
  for (RelOptInfo* table : items_of<RelOptInfo>(root->initial_rels)) {
    if (may_have_index(root, table)) {
      best = cheaper(best, JoinPaths(root, request, table, output, groups).cheapest());
    }
  }
  return best;
}

}  // namespace winnow

#include "planner/group/paths.hpp"

#include "am/pg/context_local.hpp"
#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "am/pg/node_search.hpp"
#include "executor/score/score_call.hpp"
#include "planner/binding/bound_search.hpp"
#include "planner/group/group_path.hpp"
#include "planner/group/late_outputs.hpp"
#include "planner/group/late_pathkeys.hpp"
#include "planner/group/reader.hpp"
#include "planner/group/row_groups.hpp"
#include "planner/group/scan_limit.hpp"
#include "planner/group/stream_order.hpp"
#include "planner/search/row_goal.hpp"

extern "C" {
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/restrictinfo.h"
#include "optimizer/tlist.h"
}

namespace winnow {
namespace {

using Kind = Grouping::Kind;

struct Level {
  bool is_settled = false;
  Grouping grouping;
  StreamOrder stream;
  bool limits_scans = false;
  List* row_order = NIL;    // path keys, where each group is one row of a table
  List* outer_order = NIL;  // path keys that an outer query wants
  List* outputs = NIL;      // the select list, if part of it is postponed
  const RelOptInfo* distinct_input = nullptr;
};

// Null, at once, for a plain search.
Level* level_of(const PlannerInfo* root) {
  const ::Query* query = root->parse;
  const bool is_plain = query->groupClause == NIL && !query->hasWindowFuncs &&
                        query->distinctClause == NIL && root->parent_root == nullptr;
  if (is_plain) return nullptr;
  return pg_entry(
      [&] { return &context_local<std::map<const PlannerInfo*, Level>>(root->planner_cxt)[root]; });
}

bool is_searched(const RelOptInfo* table) {
  List* uses =
      list_make2(extract_actual_clauses(table->baserestrictinfo, false), table->reltarget->exprs);
  return any_node(uses, [](Node* node) {
    BoundSearch search{};
    return ScoreCall::in_placeholder(node) != nullptr || match_bound_search(node, &search);
  });
}

bool reads_one_table(const PlannerInfo* root) {
  int relid = 0;
  return bms_get_singleton_member(root->all_baserels, &relid) &&
         root->simple_rte_array[relid]->rtekind == RTE_RELATION;
}

// Paths that start quickly are kept only where few rows are expected.
void expect_rows(PlannerInfo* root, List* limits, double estimate) {
  set_row_goal(root, limits);
  root->tuple_fraction = estimate > 0 ? estimate : root->tuple_fraction;
  for (int relid = 1; relid < root->simple_rel_array_size; ++relid) {
    if (RelOptInfo* rel = root->simple_rel_array[relid]) rel->consider_startup = true;
  }
}

void expect_limit_of(PlannerInfo* root, const PlannerInfo* reader) {
  expect_rows(root, limits_of(reader->parse), reader->tuple_fraction);
}

void order_for_groups(PlannerInfo* root, Level* level, const Reader& reader) {
  const Grouping& grouping = level->grouping;
  const bool has_one_group = grouping.kind == Kind::Window && grouping.keys == NIL;
  level->limits_scans =
      !has_one_group && grouping.rows_per_group != nullptr && reads_one_table(root);
  level->stream = stream_order(root, grouping, reader);

  if (has_one_group && grouping.rows_per_group != nullptr) {
    if (level->stream.input == NIL) level->stream = {grouping.order, grouping.order};
    expect_rows(root, list_make1(grouping.rows_per_group), estimate_rows_per_group(root, grouping));
  } else if (level->stream.input != NIL) {
    expect_limit_of(root, reader.level);
  }
  if (level->stream.input != NIL) {
    level->grouping.order = level->stream.required;
    root->query_pathkeys = level->stream.input;
  } else if (level->limits_scans) {
    root->query_pathkeys = list_make1(linitial(grouping.order));
  }
}

void settle(PlannerInfo* root, Level* level) {
  const ::Query* query = root->parse;
  const Reader reader = reader_of(root);
  if (reader.level != root) level->outer_order = pathkeys_of(root, reader);
  const bool has_groups = query->hasAggs || query->groupClause != NIL ||
                          query->groupingSets != NIL || root->hasHavingQual;

  level->grouping = grouping_of(root);
  level->row_order = order_of_row_groups(root, reader);
  if (level->row_order != NIL) {
    root->query_pathkeys = level->row_order;
    expect_limit_of(root, reader.level);
  } else if (level->grouping.kind != Kind::None) {
    order_for_groups(root, level, reader);
  } else if (level->outer_order != NIL && !has_groups && !query->hasWindowFuncs &&
             query->distinctClause == NIL) {
    if (root->query_pathkeys == NIL) root->query_pathkeys = level->outer_order;
    if (linitial(root->query_pathkeys) == linitial(level->outer_order)) {
      expect_limit_of(root, reader.level);
    }
  }
  if (!has_groups && (level->grouping.kind != Kind::None || level->outer_order != NIL)) {
    level->outputs = postpone_outputs(root, reader.columns);
  }
}

Path* aggregate_first_rows(PlannerInfo* root, RelOptInfo* output, Grouping grouping, Path* rows) {
  grouping.keys = keys_in(rows->pathtarget, grouping.keys);
  if (grouping.keys == NIL) return nullptr;
  Path* first_rows = make_group_path(root, output, grouping, rows, rows->pathtarget);
  if (first_rows == nullptr) return nullptr;
  return aggregate_adjacent_rows(root, output, grouping.keys, first_rows, first_rows->rows);
}

void add_stream_paths(PlannerInfo* root, const Level& level, UpperRelationKind stage,
                      const RelOptInfo* input, RelOptInfo* output) {
  const Grouping& grouping = level.grouping;
  for (Path* rows : items_of<Path>(input->pathlist)) {
    if (!starts_in_order(rows, grouping.order)) continue;
    rows = in_order(root, output, rows, grouping.order);
    Path* path = grouping.kind == Kind::Aggregate
                     ? aggregate_first_rows(root, output, grouping, rows)
                     : make_group_path(root, output, grouping, rows, root->upper_targets[stage]);
    if (path == nullptr) return;
    path->pathkeys = level.stream.output_for(rows->pathkeys);
    add_path(output, path);
  }
}

}  // namespace

void choose_search_order(PlannerInfo* root, RelOptInfo* table) {
  Level* level = level_of(root);
  if (level == nullptr || level->is_settled || !is_searched(table)) return;
  level->is_settled = true;
  if (!has_effects(root)) settle(root, level);
}

void limit_search_paths(PlannerInfo* root, RelOptInfo* table) {
  const Level* level = level_of(root);
  if (level == nullptr || !level->limits_scans) return;
  pg_entry([&] { limit_rows_per_group(root, table, level->grouping); });
}

// The planner takes `place = 1` for a test of a column that it knows nothing about.
void correct_place_estimate(PlannerInfo* root, RelOptInfo* subquery) {
  const Level* level = level_of(subquery->subroot);
  if (level == nullptr || level->grouping.rows_per_group == nullptr) return;
  const auto is_place = [&](Node* node) {
    const bool is_column =
        IsA(node, Var) && bms_is_member(castNode(Var, node)->varno, subquery->relids);
    const int number = is_column ? castNode(Var, node)->varattno : 0;
    return number > 0 &&
           list_member(level->grouping.calls,
                       items_of<TargetEntry>(subquery->subroot->processed_tlist)[number - 1]->expr);
  };
  List* others = NIL;
  for (RestrictInfo* clause : items_of<RestrictInfo>(subquery->baserestrictinfo)) {
    if (!any_node(clause->clause, is_place)) others = lappend(others, clause);
  }
  if (list_length(others) == list_length(subquery->baserestrictinfo)) return;
  subquery->rows = clamp_row_est(subquery->tuples *
                                 clauselist_selectivity(root, others, 0, JOIN_INNER, nullptr) /
                                 estimate_rows_per_group(subquery->subroot, level->grouping));
  for (Path* path : items_of<Path>(subquery->pathlist)) path->rows = subquery->rows;
}

// The paths for DISTINCT ON go in last, past the ORDER BY that only served to pick its rows.
void add_group_paths(PlannerInfo* root, UpperRelationKind stage, RelOptInfo* input,
                     RelOptInfo* output) {
  Level* level = level_of(root);
  if (level == nullptr) return;
  if (level->row_order != NIL) add_row_group_paths(root, level->row_order, stage, input, output);
  if (stage == UPPERREL_DISTINCT) level->distinct_input = input;
  const Kind kind = level->stream.input != NIL ? level->grouping.kind : Kind::None;
  if ((kind == Kind::Aggregate && stage == UPPERREL_GROUP_AGG && !IS_OTHER_REL(input)) ||
      (kind == Kind::Window && stage == UPPERREL_WINDOW)) {
    add_stream_paths(root, *level, stage, input, output);
  }
  if (stage != UPPERREL_FINAL) return;
  if (kind == Kind::DistinctOn)
    add_stream_paths(root, *level, stage, level->distinct_input, output);
  if (level->outputs != NIL) restore_outputs(root, output, level->outputs, level->outer_order);
}

}  // namespace winnow

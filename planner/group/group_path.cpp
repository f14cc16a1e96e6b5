#include "planner/group/group_path.hpp"

#include <algorithm>

#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "executor/group/group_node.hpp"

extern "C" {
#include "catalog/pg_type.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/prep.h"
#include "optimizer/tlist.h"
#include "utils/fmgroids.h"
}

namespace winnow {
namespace {

struct GroupChoice {
  void fields(auto& visit) { visit(keys, order, calls, conditions); }

  List* keys;   // SortGroupClauses
  List* order;  // the same
  List* calls;
  List* conditions;
};

GroupPlan::Columns columns_of(List* clauses, List* input) {
  const size_t count = list_length(clauses);
  return {{extract_grouping_cols(clauses, input), count},
          {extract_grouping_ops(clauses), count},
          {extract_grouping_collations(clauses, input), count}};
}

Plan* make_plan(PlannerInfo* /*root*/, RelOptInfo* /*rel*/, CustomPath* path, List* target_list,
                List* /*clauses*/, List* children) {
  const auto choice = from_list<GroupChoice>(path->custom_private);
  List* columns =
      make_tlist_from_pathtarget(static_cast<Path*>(linitial(path->custom_paths))->pathtarget);
  const size_t count = list_length(choice.calls);
  const GroupPlan plan{.keys = columns_of(choice.keys, columns),
                       .order = columns_of(choice.order, columns),
                       .functions = {palloc_array(Oid, count), count}};

  // EXPLAIN cannot print a window call without a WindowAgg. So each follows a plain call with the
  // same column number: the planner finds a column by its expression, and EXPLAIN by its number.
  List* aliases = NIL;
  for (size_t i = 0; WindowFunc * call : items_of<WindowFunc>(choice.calls)) {
    const auto number = static_cast<AttrNumber>(list_length(columns) + 1);
    Node* printed = make_call(call->winfnoid, INT8OID, NIL);
    columns = lappend(columns, makeTargetEntry(as_expr(printed), number, nullptr, false));
    aliases = lappend(aliases, makeTargetEntry(as_expr(call), number, nullptr, false));
    plan.functions[i++] = call->winfnoid;
  }

  CustomScan* node = makeNode(CustomScan);
  node->scan.plan.targetlist = target_list;
  node->scan.plan.qual = choice.conditions;
  node->flags = path->flags;
  node->methods = &kGroupScanMethods;
  node->custom_plans = children;
  node->custom_scan_tlist = list_concat(columns, aliases);
  store_plan(plan, node);
  return &node->scan.plan;
}

const CustomPathMethods kPathMethods{.CustomName = kGroupScanName, .PlanCustomPath = make_plan};

}  // namespace

List* keys_in(const PathTarget* target, const List* keys) {
  const std::span labels(target->sortgrouprefs,
                         target->sortgrouprefs != nullptr ? list_length(target->exprs) : 0);
  List* found = NIL;
  for (SortGroupClause* key : items_of<SortGroupClause>(keys)) {
    if (std::ranges::count(labels, key->tleSortGroupRef) > 0) found = lappend(found, key);
  }
  return found;
}

Path* aggregate_adjacent_rows(PlannerInfo* root, RelOptInfo* output, List* keys, Path* rows,
                              double groups) {
  AggClauseCosts costs{};
  get_agg_clause_costs(root, AGGSPLIT_SIMPLE, &costs);
  return &create_agg_path(root, output, rows, output->reltarget, AGG_SORTED, AGGSPLIT_SIMPLE, keys,
                          castNode(List, root->parse->havingQual), &costs, groups)
              ->path;
}

Path* make_group_path(PlannerInfo* root, RelOptInfo* output, const Grouping& grouping, Path* rows,
                      PathTarget* target) {
  if (!grouping_is_hashable(grouping.keys)) return nullptr;
  const bool minds_ties =
      std::ranges::any_of(items_of<WindowFunc>(grouping.calls),
                          [](const WindowFunc* call) { return call->winfnoid != F_ROW_NUMBER; });

  CustomPath* custom = makeNode(CustomPath);
  custom->flags = CUSTOMPATH_SUPPORT_PROJECTION;
  custom->methods = &kPathMethods;
  custom->custom_paths = list_make1(rows);
  custom->custom_private =
      to_list(GroupChoice{.keys = grouping.keys,
                          .order = minds_ties ? grouping.window->orderClause : NIL,
                          .calls = grouping.calls,
                          .conditions = grouping.conditions});

  Path* path = &custom->path;
  path->pathtype = T_CustomScan;
  path->parent = output;
  path->pathtarget = target;
  path->pathkeys = rows->pathkeys;
  path->parallel_safe = output->consider_parallel && rows->parallel_safe;
  path->rows = grouping.calls == NIL ? estimate_groups(root, grouping, rows->rows) : rows->rows;
  double share_read = 1;
  if (grouping.keys == NIL && grouping.rows_per_group != nullptr) {
    path->rows = std::min(path->rows, estimate_rows_per_group(root, grouping));
    share_read = path->rows / rows->rows;
  }
  // The input has computed all that a target without window calls has.
  const Cost per_output = grouping.calls == NIL ? 0 : target->cost.per_tuple;
  path->startup_cost = rows->startup_cost;
  path->total_cost =
      rows->startup_cost + path->rows * per_output +
      share_read * (rows->total_cost - rows->startup_cost + rows->rows * cpu_operator_cost);
  return path;
}

}  // namespace winnow

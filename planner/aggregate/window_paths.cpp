#include "planner/aggregate/window_paths.hpp"

#include <algorithm>

#include "am/pg/expressions.hpp"
#include "am/pg/versions.hpp"
#include "executor/aggregate/window_node.hpp"
#include "planner/aggregate/grouped_join.hpp"
#include "planner/aggregate/guessed_rows.hpp"
#include "planner/aggregate/join_paths.hpp"
#include "planner/search/paths.hpp"

extern "C" {
#include "catalog/pg_aggregate.h"
#include "catalog/pg_class.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "parser/parse_agg.h"
#include "utils/syscache.h"
}

namespace winnow {
namespace {

bool spans_all_rows(const WindowClause* window) {
  const int frame = window->frameOptions;
  const bool ends_with_peers =
      (frame & FRAMEOPTION_END_CURRENT_ROW) != 0 && (frame & FRAMEOPTION_RANGE) != 0;
  return window->partitionClause == NIL && window->orderClause == NIL &&
         (frame & FRAMEOPTION_EXCLUSION) == 0 &&
         (frame & FRAMEOPTION_START_UNBOUNDED_PRECEDING) != 0 &&
         ((frame & FRAMEOPTION_END_UNBOUNDED_FOLLOWING) != 0 || ends_with_peers);
}

// The plain aggregate that a window call amounts to.
Aggref* as_aggregate(const WindowFunc* call, int number) {
  Aggref* aggregate = makeNode(Aggref);
  aggregate->aggfnoid = call->winfnoid;
  aggregate->aggtype = call->wintype;
  aggregate->aggcollid = call->wincollid;
  aggregate->inputcollid = call->inputcollid;
  aggregate->aggfilter = call->aggfilter;
  aggregate->aggstar = call->winstar;
  aggregate->aggkind = AGGKIND_NORMAL;
  aggregate->aggsplit = AGGSPLIT_SIMPLE;
  aggregate->aggno = aggregate->aggtransno = number;
  aggregate->location = -1;
  for (int i = 0; i < list_length(call->args); ++i) {
    Expr* argument = as_expr(list_nth(call->args, i));
    aggregate->args = lappend(
        aggregate->args, makeTargetEntry(argument, static_cast<AttrNumber>(i + 1), nullptr, false));
    aggregate->aggargtypes = lappend_oid(aggregate->aggargtypes, exprType(as_node(argument)));
  }

  Oid types[FUNC_MAX_ARGS];
  const int type_count = get_aggregate_argtypes(aggregate, types);
  const Oid declared =
      GetSysCacheOid1(AGGFNOID, Anum_pg_aggregate_aggtranstype, ObjectIdGetDatum(call->winfnoid));
  aggregate->aggtranstype =
      resolve_aggregate_transtype(call->winfnoid, declared, types, type_count);
  return aggregate;
}

// The query's window calls, or NIL unless each is an aggregate over all rows.
List* whole_input_calls(PlannerInfo* root) {
  const List* windows = root->parse->windowClause;
  const WindowFuncLists* lists =
      find_window_functions(as_node(root->processed_tlist), list_length(windows));
  List* calls = NIL;
  for (int w = 0; w < list_length(windows); ++w) {
    const WindowClause* window = list_nth_node(WindowClause, windows, w);
    const List* users = lists->windowFuncs[window->winref];
    for (int i = 0; i < list_length(users); ++i) {
      WindowFunc* call = list_nth_node(WindowFunc, users, i);
      // A run condition is an outer query's filter that the window has promised to apply.
      if (!call->winagg || !spans_all_rows(window) || WINNOW_RUN_CONDITION(window, call) != NIL) {
        return NIL;
      }
      calls = list_append_unique(calls, call);
    }
  }
  return calls;
}

// The totals and the rows each read the tables of a join, and must find the same. A plan can also
// have a subquery, or the working table of a recursion, only once.
bool can_read_twice(PlannerInfo* root) {
  for (int relid = 1; relid < root->simple_rel_array_size; ++relid) {
    const RelOptInfo* rel = root->simple_rel_array[relid];
    if (rel == nullptr || !IS_SIMPLE_REL(rel)) continue;
    const RangeTblEntry* entry = root->simple_rte_array[relid];
    const bool is_table = entry->rtekind == RTE_RELATION && entry->tablesample == nullptr &&
                          entry->relkind != RELKIND_FOREIGN_TABLE;
    if (!is_table && (entry->rtekind != RTE_CTE || entry->self_reference)) return false;
    if (!are_repeatable(root, rel->baserestrictinfo)) return false;
  }
  return true;
}

// Through the outer side of joins too, which is the one that a LIMIT stops.
bool is_driven_by_search(Path* path) {
  if (IsA(path, ProjectionPath))
    return is_driven_by_search(castNode(ProjectionPath, path)->subpath);
  if (IsA(path, NestPath))
    return is_driven_by_search(castNode(NestPath, path)->jpath.outerjoinpath);
  return starts_with_search(path);
}

List* append_columns(List* columns, const List* expressions, int first_number) {
  for (int i = 0; i < list_length(expressions); ++i) {
    columns = lappend(columns,
                      makeTargetEntry(as_expr(list_nth(expressions, i)),
                                      static_cast<AttrNumber>(first_number + i), nullptr, false));
  }
  return columns;
}

// EXPLAIN cannot print a window call without a WindowAgg. So each call follows its aggregate in the
// scan's list under the same column number: the planner finds a column by its expression, and
// EXPLAIN takes the first with that number.
Plan* make_window_plan(PlannerInfo* /*root*/, RelOptInfo* /*rel*/, CustomPath* path,
                       List* target_list, List* /*clauses*/, List* children) {
  const List* row = static_cast<Path*>(lsecond(path->custom_paths))->pathtarget->exprs;
  const List* totals = static_cast<Path*>(linitial(path->custom_paths))->pathtarget->exprs;
  CustomScan* plan = makeNode(CustomScan);
  plan->scan.plan.targetlist = target_list;
  plan->flags = path->flags;
  plan->methods = &kWindowScanMethods;
  plan->custom_plans = children;
  List* columns = append_columns(append_columns(NIL, row, 1), totals, list_length(row) + 1);
  plan->custom_scan_tlist = append_columns(columns, path->custom_private, list_length(row) + 1);
  return &plan->scan.plan;
}

const CustomPathMethods kPathMethods{.CustomName = kWindowScanName,
                                     .PlanCustomPath = make_window_plan};

Path* make_window_path(Path* rows, Path* totals, List* calls, RelOptInfo* output,
                       PathTarget* target) {
  CustomPath* path = makeNode(CustomPath);
  path->path.pathtype = T_CustomScan;
  path->path.parent = output;
  path->path.pathtarget = target;
  path->path.parallel_safe =
      output->consider_parallel && rows->parallel_safe && totals->parallel_safe;
  path->path.pathkeys = rows->pathkeys;
  path->path.rows = rows->rows;
  // What a search scan does before its first row is mostly what the totals do for it.
  const Cost shared =
      is_driven_by_search(rows) ? std::min(rows->startup_cost, totals->total_cost) : 0;
  path->path.startup_cost = rows->startup_cost + totals->total_cost - shared + target->cost.startup;
  path->path.total_cost = path->path.startup_cost + (rows->total_cost - rows->startup_cost) +
                          rows->rows * target->cost.per_tuple;
  path->flags = CUSTOMPATH_SUPPORT_PROJECTION;
  path->custom_paths = lappend(lappend(NIL, totals), rows);
  path->custom_private = calls;
  path->methods = &kPathMethods;
  return &path->path;
}

}  // namespace

void add_window_paths(PlannerInfo* root, RelOptInfo* input, RelOptInfo* output) {
  List* const calls = whole_input_calls(root);
  if (calls == NIL || (IS_JOIN_REL(input) && !can_read_twice(root))) return;
  charge_for_guessed_rows(root, output);
  List* aggregates = NIL;
  for (int i = 0; i < list_length(calls); ++i) {
    aggregates = lappend(aggregates, as_aggregate(list_nth_node(WindowFunc, calls, i), i));
  }
  Path* totals =
      make_cheapest_aggregate_path(root, request_totals(root, aggregates), input, output, 1);
  if (totals == nullptr) return;

  // Such a window reads all its input before its first row, which PostgreSQL counts only from 17.
  PathTarget* target = nullptr;
  for (int i = 0; i < list_length(output->pathlist); ++i) {
    auto* plain = static_cast<Path*>(list_nth(output->pathlist, i));
    plain->startup_cost = plain->total_cost;
    target = plain->pathtarget;
  }
  for (int i = 0; i < list_length(input->pathlist); ++i) {
    auto* rows = static_cast<Path*>(list_nth(input->pathlist, i));
    add_path(output, make_window_path(rows, totals, calls, output, target));
  }
}

}  // namespace winnow

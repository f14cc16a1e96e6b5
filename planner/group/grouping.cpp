#include "planner/group/grouping.hpp"

#include <algorithm>

#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "am/pg/node_search.hpp"
#include "executor/score/score_call.hpp"
#include "planner/group/late_pathkeys.hpp"
#include "planner/search/row_goal.hpp"

extern "C" {
#include "access/transam.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "optimizer/tlist.h"
#include "parser/parse_coerce.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"
#include "utils/syscache.h"
}

namespace winnow {
namespace {

using Kind = Grouping::Kind;

Expr* one_row() { return as_expr(make_constant(INT8OID, Int64GetDatum(1))); }

// Null unless all the query's aggregates are the same.
Aggref* only_aggregate(const PlannerInfo* root) {
  Aggref* first = nullptr;
  const bool has_others =
      any_node(list_make2(root->processed_tlist, root->parse->havingQual), [&](Node* node) {
        if (!IsA(node, Aggref)) return IsA(node, GroupingFunc);
        if (first == nullptr) first = castNode(Aggref, node);
        return !equal(first, node);
      });
  return has_others ? nullptr : first;
}

SortGroupClause sorting_by(Oid before) {
  bool is_reverse = false;
  SortGroupClause clause{.type = T_SortGroupClause,
                         .eqop = get_equality_op_for_ordering_op(before, &is_reverse),
                         .sortop = before};
  WINNOW_SET_REVERSE_SORT(clause, is_reverse);
  return clause;
}

// The least and the greatest values of plain columns are the aggregate scan's.
Grouping by_aggregate(PlannerInfo* root) {
  Aggref* call = only_aggregate(root);
  if (call == nullptr || list_length(call->args) != 1 || call->aggfilter != nullptr ||
      root->parse->groupClause == NIL || root->parse->groupingSets != NIL) {
    return {};
  }
  Expr* value = linitial_node(TargetEntry, call->args)->expr;
  const Oid before =
      GetSysCacheOid1(AGGFNOID, Anum_pg_aggregate_aggsortop, ObjectIdGetDatum(call->aggfnoid));
  if (!OidIsValid(before) || type_is_rowtype(exprType(as_node(value))) ||
      !any_node(value, [](Node* node) { return ScoreCall::in_placeholder(node) != nullptr; })) {
    return {};
  }
  return {.kind = Kind::Aggregate,
          .keys = root->parse->groupClause,
          .order = append_pathkey(root, NIL, value, sorting_by(before)),
          .rows_per_group = one_row(),
          .aggregate = call};
}

Grouping by_distinct_on(const PlannerInfo* root) {
  return {.kind = Kind::DistinctOn,
          .keys = root->parse->distinctClause,
          .order = list_difference_ptr(root->sort_pathkeys, root->distinct_pathkeys),
          .rows_per_group = one_row()};
}

// As these functions only grow, each condition is `call < n` or `call <= n`, either way round.
Expr* bound_in(const OpExpr* condition) {
  Node* call = as_node(linitial(condition->args));
  Node* bound = as_node(lsecond(condition->args));
  if (!IsA(call, WindowFunc)) std::swap(call, bound);
  const Oid type = exprType(bound);
  if (!IsA(call, WindowFunc) || castNode(WindowFunc, call)->winfnoid == F_DENSE_RANK_ ||
      condition->opno >= FirstNormalObjectId || !is_known_at_start(bound) ||
      (type != INT2OID && type != INT4OID && type != INT8OID)) {
    return nullptr;
  }
  return as_expr(coerce_to_target_type(nullptr, bound, type, INT8OID, -1, COERCION_IMPLICIT,
                                       COERCE_IMPLICIT_CAST, -1));
}

Grouping by_window(PlannerInfo* root) {
  const List* windows = root->parse->windowClause;
  const WindowFuncLists* found =
      find_window_functions(as_node(root->processed_tlist), list_length(windows));
  Grouping grouping{.kind = Kind::Window};
  for (const WindowClause* window : items_of<WindowClause>(windows)) {
    for (WindowFunc* call : items_of<WindowFunc>(found->windowFuncs[window->winref])) {
      const bool gives_a_place = call->winfnoid == F_ROW_NUMBER || call->winfnoid == F_RANK_ ||
                                 call->winfnoid == F_DENSE_RANK_;
      if (!gives_a_place || (grouping.window != nullptr && grouping.window != window)) return {};
      grouping.window = window;
      grouping.calls = list_append_unique(grouping.calls, call);
      for (Node* condition : items_of(WINNOW_RUN_CONDITION(window, call))) {
        grouping.conditions =
            list_append_unique(grouping.conditions, WINNOW_RUN_CLAUSE(condition, call));
      }
    }
  }
  if (grouping.window == nullptr) return {};
  grouping.keys = grouping.window->partitionClause;
  grouping.order =
      make_pathkeys_for_sortclauses(root, grouping.window->orderClause, root->processed_tlist);
  for (const OpExpr* condition : items_of<OpExpr>(grouping.conditions)) {
    if (grouping.rows_per_group == nullptr) grouping.rows_per_group = bound_in(condition);
  }
  return grouping;
}

}  // namespace

// It goes by the first step above the joins. Any later one sees the same rows as ever.
Grouping grouping_of(PlannerInfo* root) {
  const Query* query = root->parse;
  Grouping grouping;
  if (query->hasAggs || query->groupClause != NIL || query->groupingSets != NIL ||
      root->hasHavingQual) {
    grouping = by_aggregate(root);
  } else if (query->hasWindowFuncs) {
    grouping = by_window(root);
  } else if (query->hasDistinctOn) {
    grouping = by_distinct_on(root);
  }
  return grouping.order != NIL ? grouping : Grouping{};
}

double estimate_groups(PlannerInfo* root, const Grouping& grouping, double rows) {
  List* keys = get_sortgrouplist_exprs(grouping.keys, root->processed_tlist);
  return estimate_num_groups(root, keys, rows, nullptr, nullptr);
}

double estimate_rows_per_group(PlannerInfo* root, const Grouping& grouping) {
  constexpr double kUsualRows = 3;
  Node* rows = estimate_expression_value(root, as_node(grouping.rows_per_group));
  if (!IsA(rows, Const) || castNode(Const, rows)->constisnull) return kUsualRows;
  return std::max(static_cast<double>(DatumGetInt64(castNode(Const, rows)->constvalue)), 1.0);
}

}  // namespace winnow

#include "planner/group/stream_order.hpp"

#include <algorithm>

#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "am/pg/versions.hpp"
#include "executor/score/score_call.hpp"
#include "planner/group/late_pathkeys.hpp"
#include "planner/search/formulas.hpp"
#include "planner/search/row_goal.hpp"

extern "C" {
#include "access/stratnum.h"
#include "access/transam.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/syscache.h"
}

namespace winnow {
namespace {

using Kind = Grouping::Kind;

bool is_fraction(Oid type) { return type == FLOAT4OID || type == FLOAT8OID || type == NUMERICOID; }

// It knows scores, and PostgreSQL's own arithmetic on them.
bool is_never_null(PlannerInfo* root, Node* value) {
  const auto test = [root](Node* part) {
    return is_number(exprType(part)) && is_never_null(root, part);
  };
  switch (nodeTag(value)) {
    case T_Const:
      return !castNode(Const, value)->constisnull;
    case T_PlaceHolderVar:
      return ScoreCall::in_placeholder(value) != nullptr &&
             !may_be_null_extended(root, castNode(PlaceHolderVar, value)->phrels);
    case T_Var: {
      const Var* column = castNode(Var, value);
      const RelOptInfo* table = find_base_rel(root, column->varno);
      return table->rtekind == RTE_RELATION && table->serverid == InvalidOid &&
             !planner_rt_fetch(table->relid, root)->inh &&
             !may_be_null_extended(root, table->relids) &&
             WINNOW_COLUMN_IS_NOT_NULL(root, table, column->varattno);
    }
    case T_CoalesceExpr:
      return std::ranges::any_of(items_of(castNode(CoalesceExpr, value)->args), test);
    case T_OpExpr:
      return castNode(OpExpr, value)->opno < FirstUnpinnedObjectId &&
             std::ranges::all_of(items_of(castNode(OpExpr, value)->args), test);
    case T_FuncExpr:
      return castNode(FuncExpr, value)->funcid < FirstUnpinnedObjectId &&
             is_fraction(exprType(value)) &&
             std::ranges::all_of(items_of(castNode(FuncExpr, value)->args), test);
    default:
      return false;
  }
}

bool sort_alike(PlannerInfo* root, const PathKey* left, const PathKey* right) {
  return left == right ||
         (left->pk_eclass == right->pk_eclass && left->pk_opfamily == right->pk_opfamily &&
          WINNOW_PATHKEY_DESCENDS(left) == WINNOW_PATHKEY_DESCENDS(right) &&
          is_never_null(
              root,
              as_node(linitial_node(EquivalenceMember, left->pk_eclass->ec_members)->em_expr)));
}

// What an output is for a row that the grouping passes on. Null if the row does not tell.
Expr* as_input(PlannerInfo* root, const Grouping& grouping, const TargetEntry* column) {
  if (grouping.kind != Kind::Aggregate) {
    return contain_window_function(as_node(column->expr)) ? nullptr : column->expr;
  }
  if (equal(column->expr, grouping.aggregate)) {
    return linitial_node(TargetEntry, grouping.aggregate->args)->expr;
  }
  const List* keys = get_sortgrouplist_exprs(grouping.keys, root->processed_tlist);
  return list_member(keys, column->expr) ? column->expr : nullptr;
}

// ORDER BY row_number() OVER (ORDER BY ...)
StreamOrder by_place(PlannerInfo* root, const Grouping& grouping, const Reader& reader) {
  Expr* first = linitial_node(TargetEntry, reader.columns)->expr;
  if (grouping.keys != NIL ||
      linitial_node(SortGroupClause, reader.clauses)->sortop != Int8LessOperator) {
    return {};
  }
  List* wanted = pathkeys_of(root, reader);
  const bool has_ties = castNode(WindowFunc, first)->winfnoid != F_ROW_NUMBER;
  return {grouping.order, grouping.order, has_ties ? list_copy_head(wanted, 1) : wanted};
}

}  // namespace

List* StreamOrder::output_for(List* pathkeys) const {
  if (output == NIL) return pathkeys;
  int common = 0;
  const bool has_all = pathkeys_count_contained_in(input, pathkeys, &common);
  return has_all ? output : list_copy_head(output, common);
}

StreamOrder stream_order(PlannerInfo* root, const Grouping& grouping, const Reader& reader) {
  if (reader.columns == NIL || (grouping.kind == Kind::DistinctOn && reader.level == root))
    return {};
  if (list_member(grouping.calls, linitial_node(TargetEntry, reader.columns)->expr)) {
    return by_place(root, grouping, reader);
  }

  List* input = NIL;
  List* output = NIL;
  for (int i = 0; i < list_length(reader.columns); ++i) {
    const TargetEntry* column = list_nth_node(TargetEntry, reader.columns, i);
    const SortGroupClause* clause = list_nth_node(SortGroupClause, reader.clauses, i);
    Expr* value = as_input(root, grouping, column);
    if (value == nullptr) break;
    input = append_pathkey(root, input, value, *clause);
    output = append_pathkey(root, output, column->expr, *clause);
  }
  if (input == NIL || list_length(input) != list_length(output) ||
      !sort_alike(root, linitial_node(PathKey, input), linitial_node(PathKey, grouping.order))) {
    return {};
  }
  List* required = lcons(linitial(input), list_copy_tail(grouping.order, 1));
  return {required, pathkeys_contained_in(required, input) ? input : required,
          grouping.kind == Kind::Aggregate ? output : NIL};
}

}  // namespace winnow

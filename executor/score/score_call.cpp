#include "executor/score/score_call.hpp"

#include "am/analysis/search_catalog.hpp"
#include "am/pg/expressions.hpp"
#include "am/pg/node_search.hpp"

extern "C" {
#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"
}

namespace winnow {
namespace {

Const* names_of(Oid table, List* columns) {
  auto* names = static_cast<Datum*>(palloc(sizeof(Datum) * list_length(columns)));
  ListCell* cell;
  foreach (cell, columns) {
    names[foreach_current_index(cell)] =
        CStringGetTextDatum(column_name(table, static_cast<Node*>(lfirst(cell))));
  }
  ArrayType* array = construct_array(names, list_length(columns), TEXTOID, -1, false, TYPALIGN_INT);
  return makeConst(TEXTARRAYOID, -1, get_typcollation(TEXTOID), -1, PointerGetDatum(array), false,
                   false);
}

}  // namespace

FuncExpr* ScoreCall::make(Oid table, List* searches, Expr* rows, Expr* partition) {
  List* arguments = list_make1(
      makeConst(REGCLASSOID, -1, InvalidOid, sizeof(Oid), ObjectIdGetDatum(table), false, true));
  ListCell* cell;
  foreach (cell, searches) {
    List* search = lfirst_node(List, cell);
    arguments = lappend(arguments, names_of(table, linitial_node(List, search)));
    arguments = lappend(lappend(arguments, lsecond(search)), lthird(search));
  }
  if (partition != nullptr && rows == nullptr) rows = as_expr(make_constant(INT8OID, 0, true));
  if (rows != nullptr) arguments = lappend(arguments, rows);
  if (partition != nullptr) arguments = lappend(arguments, partition);
  return makeFuncExpr(search_catalog()->bm25_function, FLOAT4OID, arguments, InvalidOid, InvalidOid,
                      COERCE_EXPLICIT_CALL);
}

Node* ScoreCall::simplify(FuncExpr* call) {
  for (int search = ScoreCall(call).search_count() - 1; search >= 0; --search) {
    const Expr* query = ScoreCall(call).query(search);
    if (!IsA(query, Const) || !reinterpret_cast<const Const*>(query)->constisnull) continue;
    for (int i = 0; i < 3; ++i)
      call->args = list_delete_nth_cell(call->args, query_argument(search) - i);
  }
  return ScoreCall(call).search_count() > 0 ? as_node(call)
                                            : make_constant(FLOAT4OID, Float4GetDatum(0));
}

FuncExpr* ScoreCall::in_placeholder(Node* node) {
  if (!IsA(node, PlaceHolderVar)) return nullptr;
  Expr* contents = castNode(PlaceHolderVar, node)->phexpr;
  if (!IsA(contents, FuncExpr)) return nullptr;
  FuncExpr* call = castNode(FuncExpr, contents);
  const bool is_score = call->funcresulttype == FLOAT4OID && call->funcid >= FirstNormalObjectId &&
                        list_length(call->args) > query_argument(0) &&
                        call->funcid == search_catalog()->bm25_function;
  return is_score ? call : nullptr;
}

Oid ScoreCall::table() const { return DatumGetObjectId(castNode(Const, argument(0))->constvalue); }

Expr* ScoreCall::rows() const {
  if (rows_argument() == list_length(arguments_)) return nullptr;
  Expr* rows = argument(rows_argument());
  return IsA(rows, Const) && castNode(Const, rows)->constisnull ? nullptr : rows;
}

List* ScoreCall::column_names(int search) const {
  const Const* array = castNode(Const, argument(value_argument(search) - 1));
  Datum* elements = nullptr;
  int count = 0;
  deconstruct_array(DatumGetArrayTypeP(array->constvalue), TEXTOID, -1, false, TYPALIGN_INT,
                    &elements, nullptr, &count);
  List* names = NIL;
  for (int i = 0; i < count; ++i) names = lappend(names, TextDatumGetCString(elements[i]));
  return names;
}

char* column_name(Oid table, Node* expression) {
  expression = strip_relabeling(expression);
  if (IsA(expression, Var) && castNode(Var, expression)->varattno != InvalidAttrNumber) {
    return get_attname(table, castNode(Var, expression)->varattno, false);
  }
  // No index has an expression with a parameter, which cannot be printed without a plan.
  if (any_node(expression, [](Node* node) { return IsA(node, Param); })) return pstrdup("?column?");
  return deparse_expression(expression, deparse_context_for("t", table), false, false);
}

}  // namespace winnow

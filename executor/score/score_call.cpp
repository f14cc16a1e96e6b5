#include "executor/score/score_call.hpp"

#include "am/analysis/search_catalog.hpp"
#include "am/pg/find_function.hpp"
#include "am/pg/node_search.hpp"

extern "C" {
#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"
}

namespace winnow {
namespace {

Oid bm25_function() {
  return find_function(get_namespace_oid("winnow", true), "bm25", {INTERNALOID});
}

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

Node* without_wrappers(Node* node) {
  for (;;) {
    if (IsA(node, RelabelType)) {
      node = reinterpret_cast<Node*>(castNode(RelabelType, node)->arg);
    } else if (IsA(node, PlaceHolderVar)) {
      node = reinterpret_cast<Node*>(castNode(PlaceHolderVar, node)->phexpr);
    } else {
      return node;
    }
  }
}

}  // namespace

FuncExpr* ScoreCall::make(Oid table, List* searches) {
  List* arguments = list_make1(
      makeConst(REGCLASSOID, -1, InvalidOid, sizeof(Oid), ObjectIdGetDatum(table), false, true));
  ListCell* cell;
  foreach (cell, searches) {
    List* search = lfirst_node(List, cell);
    arguments = lappend(arguments, names_of(table, linitial_node(List, search)));
    arguments = lappend(lappend(arguments, lsecond(search)), lthird(search));
  }
  return makeFuncExpr(bm25_function(), FLOAT4OID, arguments, InvalidOid, InvalidOid,
                      COERCE_EXPLICIT_CALL);
}

FuncExpr* ScoreCall::in_placeholder(Node* node) {
  if (!IsA(node, PlaceHolderVar)) return nullptr;
  Expr* contents = castNode(PlaceHolderVar, node)->phexpr;
  if (!IsA(contents, FuncExpr)) return nullptr;
  FuncExpr* call = castNode(FuncExpr, contents);
  const bool is_score = call->funcresulttype == FLOAT4OID && call->funcid >= FirstNormalObjectId &&
                        list_length(call->args) > query_argument(0) &&
                        call->funcid == bm25_function();
  return is_score ? call : nullptr;
}

Oid ScoreCall::table() const { return DatumGetObjectId(castNode(Const, argument(0))->constvalue); }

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

bool is_call_of(Node* node, const char* name) {
  if (!IsA(node, FuncExpr)) return false;
  const Oid function = castNode(FuncExpr, node)->funcid;
  return function >= FirstNormalObjectId && search_catalog() != nullptr &&
         get_func_namespace(function) == search_catalog()->schema &&
         strcmp(get_func_name(function), name) == 0;
}

char* column_name(Oid table, Node* expression) {
  expression = without_wrappers(expression);
  if (IsA(expression, Var)) return get_attname(table, castNode(Var, expression)->varattno, false);

  // No index has an expression with these, and they cannot be printed without a plan.
  if (any_node(expression, [](Node* node) {
        return IsA(node, PlaceHolderVar) || IsA(node, Param) || IsA(node, SubLink) ||
               IsA(node, SubPlan) || (IsA(node, Var) && castNode(Var, node)->varlevelsup > 0);
      })) {
    return pstrdup("?column?");
  }
  auto* copy = static_cast<Node*>(copyObjectImpl(expression));
  any_node(copy, [](Node* node) {
    if (IsA(node, Var)) {
      Var* column = castNode(Var, node);
      column->varno = 1;
      column->varnosyn = 1;
      column->varattnosyn = column->varattno;
    }
    return false;
  });
  return deparse_expression(copy, deparse_context_for("t", table), false, false);
}

}  // namespace winnow

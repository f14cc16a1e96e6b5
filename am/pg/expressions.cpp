#include "am/pg/expressions.hpp"

extern "C" {
#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/typcache.h"
}

namespace winnow {

Node* strip_relabeling(Node* expression) {
  for (;;) {
    if (IsA(expression, RelabelType)) {
      expression = as_node(castNode(RelabelType, expression)->arg);
    } else if (IsA(expression, CollateExpr)) {
      expression = as_node(castNode(CollateExpr, expression)->arg);
    } else if (IsA(expression, ArrayCoerceExpr) &&
               IsA(strip_relabeling(as_node(castNode(ArrayCoerceExpr, expression)->elemexpr)),
                   CaseTestExpr)) {
      expression = as_node(castNode(ArrayCoerceExpr, expression)->arg);
    } else {
      return expression;
    }
  }
}

Node* make_constant(Oid type, Datum value, bool is_null) {
  const TypeCacheEntry* known = lookup_type_cache(type, 0);
  return as_node(
      makeConst(type, -1, known->typcollation, known->typlen, value, is_null, known->typbyval));
}

Node* make_call(Oid function, Oid result_type, List* arguments) {
  const Oid collation = result_type == TEXTOID ? DEFAULT_COLLATION_OID : InvalidOid;
  return as_node(
      makeFuncExpr(function, result_type, arguments, collation, collation, COERCE_EXPLICIT_CALL));
}

Node* make_null_test(void* value, NullTestType type) {
  NullTest* test = makeNode(NullTest);
  test->arg = as_expr(value);
  test->nulltesttype = type;
  test->location = -1;
  return as_node(test);
}

Node* make_boolean_test(void* value, BoolTestType type) {
  BooleanTest* test = makeNode(BooleanTest);
  test->arg = as_expr(value);
  test->booltesttype = type;
  test->location = -1;
  return as_node(test);
}

Node* make_array(Oid element_type, List* elements) {
  ArrayExpr* array = makeNode(ArrayExpr);
  array->array_typeid = get_array_type(element_type);
  array->element_typeid = element_type;
  array->elements = elements;
  array->location = -1;
  return as_node(array);
}

Node* make_coalesce(Node* value, Node* otherwise) {
  CoalesceExpr* either = makeNode(CoalesceExpr);
  either->coalescetype = exprType(value);
  either->coalescecollid = exprCollation(value);
  either->args = list_make2(value, otherwise);
  either->location = -1;
  return as_node(either);
}

Node* make_case(List* conditions, List* results, Node* otherwise) {
  CaseExpr* choice = makeNode(CaseExpr);
  choice->casetype = exprType(as_node(linitial(results)));
  choice->casecollid = exprCollation(as_node(linitial(results)));
  for (int i = 0; i < list_length(conditions); ++i) {
    CaseWhen* arm = makeNode(CaseWhen);
    arm->expr = as_expr(list_nth(conditions, i));
    arm->result = as_expr(list_nth(results, i));
    arm->location = -1;
    choice->args = lappend(choice->args, arm);
  }
  choice->defresult =
      as_expr(otherwise != nullptr ? otherwise : make_constant(choice->casetype, 0, true));
  choice->location = -1;
  return as_node(choice);
}

Node* index_key(Relation table, Relation index, int position) {
  const int16* numbers = index->rd_index->indkey.values;
  if (numbers[position] > 0) {
    const Form_pg_attribute column = TupleDescAttr(RelationGetDescr(table), numbers[position] - 1);
    return as_node(
        makeVar(1, column->attnum, column->atttypid, column->atttypmod, column->attcollation, 0));
  }
  int expression = 0;
  for (int i = 0; i < position; ++i) expression += numbers[i] == 0 ? 1 : 0;
  return as_node(list_nth(RelationGetIndexExpressions(index), expression));
}

}  // namespace winnow

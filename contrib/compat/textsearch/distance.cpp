// Replaces `column <@> query` with the negated winnow.score that it means. All of this is plain C.
//
// pg_textsearch's index scan returns only the rows that match, and its other plans return all. Here
// a query that is ordered by <@> first gets the search as a condition, so every plan does the
// former.
#include "sql/entry_point.hpp"

#include "am/analysis/search_catalog.hpp"
#include "am/pg/find_function.hpp"
#include "contrib/compat/textsearch/access_method.hpp"
#include "contrib/compat/textsearch/query.hpp"
#include "executor/score/score_call.hpp"
#include "executor/score/statistics_sources.hpp"
#include "planner/score/conditions.hpp"
#include "planner/score/join_tree.hpp"

extern "C" {
#include "catalog/namespace.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "nodes/supportnodes.h"
#include "optimizer/optimizer.h"
#include "parser/parse_func.h"
#include "rewrite/rewriteManip.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

WINNOW_SQL_FUNCTION(winnow_textsearch_distance);
WINNOW_SQL_FUNCTION(winnow_textsearch_distance_support);
}

namespace winnow {
namespace {

Node* text_constant(Datum value) {
  return reinterpret_cast<Node*>(
      makeConst(TEXTOID, -1, get_typcollation(TEXTOID), -1, value, false, false));
}

Node* call_of(Oid function, List* arguments) {
  return reinterpret_cast<Node*>(makeFuncExpr(function, get_func_rettype(function), arguments,
                                              InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL));
}

// The function of schema winnow that is not overloaded. Simplifying fills in its defaults.
Node* build_query(const char* builder, List* arguments) {
  List* name = list_make2(makeString(pstrdup("winnow")), makeString(pstrdup(builder)));
  const Oid unused = InvalidOid;  // the look-up asserts that it has an array of types
  return call_of(LookupFuncName(name, -1, &unused, false), arguments);
}

Node* match_words(PlannerInfo* root, Node* words, const char* index_name = "") {
  Node* match = build_query("match", list_make1(words));
  if (*index_name == '\0') return match;
  // The plan holds the index's options, whether or not it reads the index or its table.
  const Oid index = find_bm25_index(index_name);
  root->glob->relationOids = lappend_oid(root->glob->relationOids, index);
  return build_query("analyzed", list_make2(match, text_constant(bm25_analyzer_options(index))));
}

bool is_known(Node* value) { return IsA(value, Const) && !castNode(Const, value)->constisnull; }

// The right side as a winnow.query. The search scan needs the analyzer while it is planned, so the
// words and the index are taken apart wherever the expression shows them.
Node* query_of(PlannerInfo* root, Node* operand, Oid schema) {
  if (exprType(operand) == TEXTOID) return match_words(root, operand);
  if (is_known(operand)) {
    const Bm25Query query = Bm25Query::from_datum(castNode(Const, operand)->constvalue);
    return match_words(root, text_constant(CStringGetTextDatum(query.words)), query.index_name);
  }
  if (IsA(operand, FuncExpr)) {
    const FuncExpr* call = castNode(FuncExpr, operand);
    if (call->funcid == find_function(schema, "to_bm25query", {TEXTOID})) {
      return match_words(root, static_cast<Node*>(linitial(call->args)));
    }
    if (call->funcid == find_function(schema, "to_bm25query", {TEXTOID, TEXTOID}) &&
        is_known(static_cast<Node*>(lsecond(call->args)))) {
      return match_words(root, static_cast<Node*>(linitial(call->args)),
                         TextDatumGetCString(lsecond_node(Const, call->args)->constvalue));
    }
  }
  return call_of(find_function(schema, "bm25query_to_winnow", {exprType(operand)}),
                 list_make1(operand));
}

bool may_be_null_extended(PlannerInfo* root, Relids tables) {
  ListCell* cell;
  foreach (cell, outer_joins_in(root->parse->jointree)) {
    if (bms_overlap(tables, nullable_side(lfirst_node(JoinExpr, cell)))) return true;
  }
  return false;
}

// The select list is simplified before WHERE, and is replaced only when that is over. So this is
// true only while a condition can still be added.
bool ranks_the_rows(PlannerInfo* root, const FuncExpr* call) {
  const ::Query* query = root->parse;
  if (query->sortClause == NIL || query->hasAggs || query->groupClause != NIL ||
      query->groupingSets != NIL || query->havingQual != nullptr) {
    return false;
  }
  auto* first = linitial_node(SortGroupClause, query->sortClause);
  Node* key = get_sortgroupclause_expr(first, query->targetList);
  if (first->sortop != Float8LessOperator || !IsA(key, OpExpr) ||
      castNode(OpExpr, key)->opfuncid != call->funcid || contain_volatile_functions(key) ||
      contain_windowfuncs(key) || expression_returns_set(key)) {
    return false;
  }
  Node* sides = in_table_columns(root, reinterpret_cast<Node*>(castNode(OpExpr, key)->args));
  return equal(eval_const_expressions(root, sides), call->args) &&
         !may_be_null_extended(root, tables_in(sides));
}

// The idle cast hides it from winnow.score and winnow.snippet, which would otherwise count it or
// not by their place in the select list.
void add_condition(PlannerInfo* root, Node* search) {
  auto* condition = reinterpret_cast<Node*>(makeRelabelType(
      reinterpret_cast<Expr*>(search), BOOLOID, -1, InvalidOid, COERCE_IMPLICIT_CAST));
  Node*& conditions = root->parse->jointree->quals;
  if (!list_member(make_ands_implicit(reinterpret_cast<Expr*>(conditions)), condition)) {
    conditions = make_and_qual(conditions, condition);
  }
}

Node* apply_operator(const char* name, Node* left, Node* right) {
  List* qualified = list_make2(makeString(pstrdup("pg_catalog")), makeString(pstrdup(name)));
  const Oid oid = OpernameGetOprid(qualified, left == nullptr ? InvalidOid : FLOAT8OID, FLOAT8OID);
  return reinterpret_cast<Node*>(make_opclause(
      oid, FLOAT8OID, false, reinterpret_cast<Expr*>(left == nullptr ? right : left),
      reinterpret_cast<Expr*>(left == nullptr ? nullptr : right), InvalidOid, InvalidOid));
}

// CASE WHEN neither side is NULL THEN 0 - score END, which is never -0.
Node* distance_of_any_row(const List* sides, Node* score) {
  List* tests = NIL;
  ListCell* cell;
  foreach (cell, sides) {
    NullTest* test = makeNode(NullTest);
    test->arg = static_cast<Expr*>(lfirst(cell));
    test->nulltesttype = IS_NOT_NULL;
    test->location = -1;
    tests = lappend(tests, test);
  }
  auto* zero = reinterpret_cast<Node*>(makeConst(FLOAT8OID, -1, InvalidOid, sizeof(float8),
                                                 Float8GetDatum(0), false, FLOAT8PASSBYVAL));
  CaseWhen* branch = makeNode(CaseWhen);
  branch->expr = make_andclause(tests);
  branch->result = reinterpret_cast<Expr*>(apply_operator("-", zero, score));
  branch->location = -1;
  CaseExpr* choice = makeNode(CaseExpr);
  choice->casetype = FLOAT8OID;
  choice->args = list_make1(branch);
  choice->defresult = reinterpret_cast<Expr*>(makeNullConst(FLOAT8OID, -1, InvalidOid));
  choice->location = -1;
  return reinterpret_cast<Node*>(choice);
}

void require_index(PlannerInfo* root, const CallSite& site) {
  const char* column = column_name(
      site.table, in_table_columns(root, static_cast<Node*>(linitial(site.call->args))));
  if (pg_entry([&] { return may_have_statistics(site.table, column); })) return;
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("operator <@> needs a bm25 index on %s in table \"%s\"", column,
                 get_rel_name(site.table)));
}

Node* rewrite_distance(PlannerInfo* root, FuncExpr* call) {
  refuse_if_pg_textsearch_is_loaded();
  CallSite site;
  if (!locate_call(root, call, &site)) return nullptr;
  require_index(root, site);
  const SearchCatalog catalog = *search_catalog();
  Node* query =
      query_of(root, static_cast<Node*>(lsecond(call->args)), get_func_namespace(call->funcid));
  List* sides = list_make2(linitial(call->args), query);
  const Oid score_function = find_function(catalog.schema, "score", {TEXTOID, catalog.query_type});
  Node* score = call_of(F_FLOAT8_FLOAT4, list_make1(call_of(score_function, sides)));
  if (!ranks_the_rows(root, call)) {
    return eval_const_expressions(root, distance_of_any_row(call->args, score));
  }
  const Oid matches = catalog.column.written[static_cast<size_t>(SearchOperator::Built)].function;
  add_condition(root, call_of(matches, castNode(List, copyObjectImpl(sides))));
  return eval_const_expressions(root, apply_operator("-", nullptr, score));
}

}  // namespace
}  // namespace winnow

// Runs only where the planner could not replace it.
Datum winnow_textsearch_distance(FunctionCallInfo /*fcinfo*/) {
  ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
          errmsg("the left side of <@> must be a column of a table at this query level"),
          errhint("Compute it inside the subquery that reads the table."));
  pg_unreachable();
}

Datum winnow_textsearch_distance_support(PG_FUNCTION_ARGS) {
  auto* request = reinterpret_cast<Node*>(PG_GETARG_POINTER(0));
  if (!IsA(request, SupportRequestSimplify)) PG_RETURN_POINTER(nullptr);
  const auto* simplify = castNode(SupportRequestSimplify, request);
  PG_RETURN_POINTER(winnow::rewrite_distance(simplify->root, simplify->fcall));
}

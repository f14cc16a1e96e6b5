// Replaces `column <@> query` with the negated winnow.score that it means. All of this is plain C.
//
// pg_textsearch's index scan returns only the rows that match, and its other plans return all. Here
// a query that is ordered by <@> first gets the search as a condition, so every plan does the
// former.
#include "sql/entry_point.hpp"

#include "am/analysis/search_catalog.hpp"
#include "am/pg/citus_catalog.hpp"
#include "am/pg/expressions.hpp"
#include "am/pg/find_function.hpp"
#include "contrib/compat/textsearch/access_method.hpp"
#include "contrib/compat/textsearch/query.hpp"
#include "executor/score/score_call.hpp"
#include "executor/score/statistics_sources.hpp"
#include "planner/binding/joins.hpp"
#include "planner/binding/late.hpp"
#include "planner/binding/statement.hpp"
#include "planner/binding/table_origin.hpp"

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

Node* text_constant(Datum value) { return make_constant(TEXTOID, value); }

Node* call_of(Oid function, List* arguments) {
  return make_call(function, get_func_rettype(function), arguments);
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
      return match_words(root, as_node(linitial(call->args)));
    }
    if (call->funcid == find_function(schema, "to_bm25query", {TEXTOID, TEXTOID}) &&
        is_known(as_node(lsecond(call->args)))) {
      return match_words(root, as_node(linitial(call->args)),
                         TextDatumGetCString(lsecond_node(Const, call->args)->constvalue));
    }
  }
  return call_of(find_function(schema, "bm25query_to_winnow", {exprType(operand)}),
                 list_make1(operand));
}

// The two sides as they are for either caller: binding passes them as written.
List* sides_of(PlannerInfo* root, List* arguments, Level* level) {
  return castNode(List, eval_const_expressions(root, without_aliases(arguments, level)));
}

bool reads_a_null_extended_item(List* sides, const ::Query* query) {
  ListCell* cell;
  foreach (cell, pull_vars_of_level(as_node(sides), 0)) {
    if (may_be_null_extended(query, lfirst_node(Var, cell)->varno)) return true;
  }
  return false;
}

// The select list comes before WHERE, and is replaced only when it is done with. So this is true
// only while a condition can still be added.
bool ranks_the_rows(PlannerInfo* root, const FuncExpr* call, Level* level) {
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
  List* sides = sides_of(root, castNode(OpExpr, key)->args, level);
  return equal(sides, sides_of(root, call->args, level)) &&
         !reads_a_null_extended_item(sides, query);
}

// The idle cast hides it from winnow.score and winnow.snippet, which would otherwise count it or
// not by their place in the select list.
void add_condition(PlannerInfo* root, Node* search) {
  Node* condition =
      as_node(makeRelabelType(as_expr(search), BOOLOID, -1, InvalidOid, COERCE_IMPLICIT_CAST));
  Node*& conditions = root->parse->jointree->quals;
  if (!list_member(make_ands_implicit(as_expr(conditions)), condition)) {
    conditions = make_and_qual(conditions, condition);
  }
}

Node* apply_operator(const char* name, Node* left, Node* right) {
  List* qualified = list_make2(makeString(pstrdup("pg_catalog")), makeString(pstrdup(name)));
  const Oid oid = OpernameGetOprid(qualified, left == nullptr ? InvalidOid : FLOAT8OID, FLOAT8OID);
  Expr* call = make_opclause(oid, FLOAT8OID, false, as_expr(left == nullptr ? right : left),
                             as_expr(left == nullptr ? nullptr : right), InvalidOid, InvalidOid);
  set_opfuncid(castNode(OpExpr, call));
  return as_node(call);
}

// CASE WHEN neither side is NULL THEN 0 - score END, which is never -0.
Node* distance_of_any_row(const List* sides, Node* score) {
  List* tests = NIL;
  ListCell* cell;
  foreach (cell, sides) tests = lappend(tests, make_null_test(lfirst(cell), IS_NOT_NULL));
  Node* zero = make_constant(FLOAT8OID, Float8GetDatum(0));
  return make_case(list_make1(make_andclause(tests)), list_make1(apply_operator("-", zero, score)),
                   nullptr);
}

void require_index(const TableOrigin& origin) {
  const char* column =
      column_name(origin.table, eval_const_expressions(nullptr, as_node(linitial(origin.stored))));
  if (pg_entry([&] { return may_have_statistics(origin.table, column); })) return;
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("operator <@> needs a bm25 index on %s in table \"%s\"", column,
                 get_rel_name(origin.table)));
}

// Citus has copied the query before the planner began, and sends shards that copy of all but the
// simplest.
void refuse_if_citus_would_miss_it(const PlannerInfo* root, Oid table) {
  const bool is_simple = root->parent_root == nullptr && !root->parse->hasSubLinks &&
                         root->parse->cteList == NIL && list_length(root->parse->rtable) == 1;
  if (is_simple || !is_citus_table(table)) return;
  if (!was_bound_by_the_hook()) refuse_late_binding();
  ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
          errmsg("cannot order a distributed table by a subquery's <@>"),
          errhint("Write the operator in the query that has the ORDER BY."));
}

// Binding asks first, with a root of its own, and gets only the sort key. Whether a view's distance
// becomes one shows when the planner has merged the view.
Node* rewrite_distance(PlannerInfo* root, FuncExpr* call) {
  refuse_if_pg_textsearch_is_loaded();
  if (root == nullptr || root->parse == nullptr || root->parse->jointree == nullptr) return nullptr;
  const bool is_binding = root->planner_cxt == nullptr;
  Level written = {.query = root->parse, .statement = root->glob};
  Level* level = is_binding ? &written : level_being_planned(root);
  if (level == nullptr) return nullptr;
  const TableOrigin origin = table_origin(list_make1(linitial(call->args)), level);
  if (!OidIsValid(origin.table)) return nullptr;
  const bool ranks = !origin.may_be_null_extended && ranks_the_rows(root, call, level);
  if (is_binding && !ranks) return nullptr;

  require_index(origin);
  const SearchCatalog catalog = *search_catalog();
  Node* words = eval_const_expressions(root, as_node(lsecond(call->args)));
  List* sides =
      list_make2(linitial(call->args), query_of(root, words, get_func_namespace(call->funcid)));
  const Oid score_function = find_function(catalog.schema, "score", {TEXTOID, catalog.query_type});
  Node* score = call_of(F_FLOAT8_FLOAT4, list_make1(call_of(score_function, sides)));
  if (!ranks) return eval_const_expressions(root, distance_of_any_row(call->args, score));
  if (!is_binding) refuse_if_citus_would_miss_it(root, origin.table);
  const Oid matches = catalog.operators_for(TextShape::Plain)
                          .written[static_cast<size_t>(SearchOperator::Built)]
                          .function;
  add_condition(root, call_of(matches, castNode(List, copyObjectImpl(sides))));
  Node* distance = apply_operator("-", nullptr, score);
  return is_binding ? distance : eval_const_expressions(root, distance);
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
  Node* request = winnow::as_node(PG_GETARG_POINTER(0));
  if (!IsA(request, SupportRequestSimplify)) PG_RETURN_POINTER(nullptr);
  const auto* simplify = castNode(SupportRequestSimplify, request);
  PG_RETURN_POINTER(winnow::rewrite_distance(simplify->root, simplify->fcall));
}

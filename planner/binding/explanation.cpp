#include "planner/binding/explanation.hpp"

#include "am/pg/find_function.hpp"
#include "am/pg/node_search.hpp"
#include "planner/binding/bound_search.hpp"
#include "planner/binding/placeholder.hpp"

extern "C" {
#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/fmgroids.h"
#include "utils/rls.h"
}

namespace winnow {
namespace {

Node* explanation_of(Node* score);

List* explanations_of(const List* scores) {
  List* explanations = NIL;
  for (Node* score : items_of(scores)) explanations = lappend(explanations, explanation_of(score));
  return explanations;
}

Node* explanation_of(Node* score) {
  if (IsA(score, Const)) {
    return make_constant(JSONBOID, DirectFunctionCall1(jsonb_in, CStringGetDatum("[]")));
  }
  if (IsA(score, CaseExpr)) {
    List* tests = NIL;
    List* scores = NIL;
    for (CaseWhen* arm : items_of<CaseWhen>(castNode(CaseExpr, score)->args)) {
      tests = lappend(tests, arm->expr);
      scores = lappend(scores, arm->result);
    }
    return make_case(tests, explanations_of(scores), nullptr);
  }
  const SearchCatalog* catalog = search_catalog();
  const FuncExpr* call = castNode(FuncExpr, score);
  const auto call_of = [&](const char* name, std::initializer_list<Oid> types, List* arguments) {
    return make_call(find_function(catalog->schema, name, types), JSONBOID, arguments);
  };
  if (call->funcid == catalog->bm25_function)
    return call_of("bm25_parts", {INTERNALOID}, call->args);
  if (call->funcid == catalog->bound_score_function) {
    return call_of("bound_explanation", {ANYOID}, call->args);
  }
  if (call->funcid == F_FLOAT4PL) {
    return call_of("add_parts", {JSONBOID, JSONBOID}, explanations_of(call->args));
  }
  // What is left is marked for the scan, which has no parts to supply, or else is refused.
  return list_length(call->args) == 1 ? explanation_of(as_node(linitial(call->args)))
                                      : make_call(F_TO_JSONB, JSONBOID, list_make1(score));
}

bool searches_for_stored_words(Node* node, Index /*depth*/) {
  WrittenSearch written = {};
  if (const Oid function = added_function(node); function == search_catalog()->bind_function ||
                                                 function == search_catalog()->bind_each_function) {
    written.words = as_node(linitial(castNode(FuncExpr, node)->args));
  } else if (!match_written_search(node, &written)) {
    return false;
  }
  return any_node(written.words, [](Node* part) {
    return IsA(part, Var) || IsA(part, SubLink) || IsA(part, SubPlan) ||
           (IsA(part, Param) && castNode(Param, part)->paramkind != PARAM_EXTERN);
  });
}

bool is_private_table(Node* node, Index /*depth*/) {
  if (!IsA(node, RangeTblEntry) || castNode(RangeTblEntry, node)->rtekind != RTE_RELATION)
    return false;
  const Oid table = castNode(RangeTblEntry, node)->relid;
  return pg_class_aclcheck(table, GetUserId(), ACL_SELECT) != ACLCHECK_OK ||
         check_enable_rls(table, InvalidOid, true) == RLS_ENABLED;
}

bool is_view(Node* node, Index /*depth*/) {
  return IsA(node, RangeTblEntry) && castNode(RangeTblEntry, node)->relkind == RELKIND_VIEW;
}

}  // namespace

Node* as_type(Node* score, Oid type) {
  return score == nullptr || exprType(score) == type ? score : explanation_of(score);
}

// From 16, a view's own entry is in the level that reads it.
bool may_quote_private_words(const FuncExpr* call, Level* level) {
  if (call->funcresulttype != JSONBOID || list_length(call->args) != 1 ||
      !any_node_below(level->query, searches_for_stored_words) ||
      !any_node_below((level->reader != nullptr ? level->reader : level)->query, is_view)) {
    return false;
  }
  level->statement->dependsOnRole = true;
  return any_node_below(level->query, is_private_table);
}

Node* refused_explanation() {
  return explanation_of(refused_score(
      "An explanation would show words that a view may have read from rows that you cannot.",
      "Call winnow.explain_score in the view."));
}

}  // namespace winnow

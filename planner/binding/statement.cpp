#include "planner/binding/statement.hpp"

#include "am/pg/node_search.hpp"
#include "planner/binding/bound_search.hpp"
#include "planner/binding/branches.hpp"
#include "planner/binding/explanation.hpp"
#include "planner/binding/late.hpp"
#include "planner/binding/placeholder.hpp"
#include "planner/binding/score.hpp"
#include "planner/binding/search.hpp"
#include "planner/binding/snippet.hpp"
#include "planner/binding/traversal.hpp"

extern "C" {
#include "catalog/pg_type.h"
#include "nodes/supportnodes.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/planner.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
}

namespace winnow {
namespace {

planner_hook_type next_planner = nullptr;
int statements_in_the_hook = 0;

enum class CallKind : uint8_t {
  Other,
  Search,
  Score,
  Snippet,
  Shorthand,  // a compatibility extension's, whose support function writes it in our terms
};

// Calls go by their support functions, so that pdb.score is a score.
CallKind kind_of(Node* node) {
  const Oid function = added_function(node);
  const Oid support = OidIsValid(function) ? get_func_support(function) : InvalidOid;
  const SearchCatalog* catalog = OidIsValid(support) ? search_catalog() : nullptr;
  if (catalog == nullptr) return CallKind::Other;
  if (support == catalog->search_support) return CallKind::Search;
  if (support == catalog->score_support) return CallKind::Score;
  if (support == catalog->snippet_support) return CallKind::Snippet;
  const bool is_shorthand = IsA(node, OpExpr) && is_in_our_library(support);
  return is_shorthand ? CallKind::Shorthand : CallKind::Other;
}

// With its arguments in their places, and its defaults.
FuncExpr* as_full_call(Node* node) {
  if (IsA(node, OpExpr)) {
    const OpExpr* call = castNode(OpExpr, node);
    return castNode(FuncExpr, make_call(call->opfuncid, call->opresulttype, call->args));
  }
  auto* call = makeNode(FuncExpr);
  *call = *castNode(FuncExpr, node);
  HeapTuple definition = SearchSysCache1(PROCOID, ObjectIdGetDatum(call->funcid));
  call->args = expand_function_arguments(call->args, false, call->funcresulttype, definition);
  ReleaseSysCache(definition);
  return call;
}

Oid function_of(const RangeTblEntry* entry) {
  if (entry->functions == NIL) return InvalidOid;
  return added_function(linitial_node(RangeTblFunction, entry->functions)->funcexpr);
}

// As preprocess_function_rtes() would, so that the function's columns and calls can be seen. The
// planner may never come to this one, so nothing is evaluated, and a recursion is left to it.
void inline_function(RangeTblEntry* entry, Level* level) {
  Node*& call = linitial_node(RangeTblFunction, entry->functions)->funcexpr;
  if (!IsA(call, FuncExpr) || !calls_sql_function(call)) return;
  for (const Level* each = level; each != nullptr; each = each->outer) {
    if (each->reader != nullptr &&
        function_of(each->reader->entry(each->item)) == function_of(entry)) {
      return;
    }
  }
  call = as_node(as_full_call(call));
  if (::Query* body = inline_set_returning_function(level->scratch_root(), entry)) {
    entry->rtekind = RTE_SUBQUERY;
    entry->subquery = body;
  }
}

Node* expand_shorthand(Node* node, Site site) {
  SupportRequestSimplify request = {T_SupportRequestSimplify, site.level->scratch_root(),
                                    as_full_call(node)};
  request.root->parse = site.level->query;
  const Oid support = get_func_support(request.fcall->funcid);
  return as_node(DatumGetPointer(OidFunctionCall1(support, PointerGetDatum(&request))));
}

Node* bind_searches(Node* node, Site site, bool null_is_false) {
  const CallKind kind = kind_of(node);
  if (kind != CallKind::Search) {
    return kind == CallKind::Shorthand ? expand_shorthand(node, site) : nullptr;
  }
  if (IsA(node, FuncExpr)) node = as_node(as_full_call(node));
  return bind_search(node, site.level, null_is_false);
}

// A call whose own SELECT and those around it have no search is left to the subquery that its
// column comes from.
Node* bind_with_searches(const FuncExpr* call, CallKind kind, Site site) {
  Node* bound = kind == CallKind::Score ? bind_score(call, site) : bind_snippet(call, site, false);
  if (bound != nullptr)
    return kind == CallKind::Score ? as_type(bound, call->funcresulttype) : bound;
  const FromItem item(linitial(call->args), site.level);
  bool is_scored_inside = false;
  if (!item.is_barrier() && !item.branches().empty()) {
    bound = item.add_output_from(const_cast<FuncExpr*>(call), [&](Node* inside, Level* level) {
      if (may_quote_private_words(call, level)) return refused_explanation();
      // The planner has bound a copy.
      if (item.is_planned()) rewrite_calls(level, bind_searches, nullptr);
      Node* its = bind_with_searches(castNode(FuncExpr, inside), kind, {level, kAboveJoins});
      is_scored_inside |= kind == CallKind::Score && its != nullptr && !IsA(its, Const);
      return its;
    });
    if (bound == nullptr && item.owner()->is_late()) refuse_if_first_statement();
  }
  if (bound != nullptr || is_scored_inside) return bound;
  if (!find_searches(as_node(linitial(call->args)), site).has_negated) return nullptr;
  return kind == CallKind::Score ? as_type(zero_score(), call->funcresulttype)
                                 : bind_snippet(call, site, true);
}

// Null for any other node, and for a score that is bound already.
FuncExpr* as_result_call(Node* node) {
  const CallKind kind = kind_of(node);
  if (kind != CallKind::Score && kind != CallKind::Snippet) return nullptr;
  FuncExpr* call = as_full_call(node);
  return kind == CallKind::Score && is_marked_score(call) ? nullptr : call;
}

// A view may have a score that the statement does not read. So one without a search only loses its
// column, and is an error if the planner comes to it.
Node* bind_results(Node* node, Site site, bool /*null_is_false*/) {
  FuncExpr* call = as_result_call(node);
  if (call == nullptr) return nullptr;
  if (Node* bound = bind_result(call, site)) return bound;
  call->args =
      lcons(make_constant(TEXTOID, CStringGetTextDatum("")), list_copy_tail(call->args, 1));
  return as_node(call);
}

// What a statement may hold, each of which takes a pass.
struct Contents {
  bool has_calls;
  bool has_results;
  bool has_whole_rows;
};

// A function in FROM may be inlined to anything.
Contents contents_of(::Query* query) {
  Contents contents = {};
  const bool may_inline = any_node_below(query, [&](Node* node, Index) {
    const CallKind kind = kind_of(node);
    contents.has_calls |= kind != CallKind::Other;
    contents.has_results |= kind != CallKind::Other && kind != CallKind::Search;
    contents.has_whole_rows |= is_whole_row(node);
    return IsA(node, RangeTblFunction) &&
           calls_sql_function(castNode(RangeTblFunction, node)->funcexpr);
  });
  return may_inline ? Contents{true, true, true} : contents;
}

PlannedStmt* plan_statement(::Query* query, const char* text, int options, ParamListInfo values) {
  PlannerGlobal notes = {.type = T_PlannerGlobal, .boundParams = values};
  PlannedStmt* volatile plan = nullptr;
  ++statements_in_the_hook;
  PG_TRY();
  {
    Level top = {.query = query, .statement = &notes};
    bind_statement(&top);
    plan =
        (next_planner != nullptr ? next_planner : standard_planner)(query, text, options, values);
  }
  PG_FINALLY();
  { --statements_in_the_hook; }
  PG_END_TRY();
  plan->relationOids = list_concat(plan->relationOids, notes.relationOids);
  plan->invalItems = list_concat(plan->invalItems, notes.invalItems);
  plan->dependsOnRole |= notes.dependsOnRole;
  return plan;
}

}  // namespace

// Last come the searches that its conditions make through SQL functions.
Node* bind_result(FuncExpr* call, Site site) {
  const CallKind kind = kind_of(as_node(call));
  if (site.level->has_merged_subqueries && may_quote_private_words(call, site.level)) {
    refuse_late_binding();
  }
  if (Node* bound = bind_with_searches(call, kind, site)) return bound;
  if (site.level->query == nullptr || site.level->has_lost_conditions) return nullptr;
  Level level = *site.level;
  level.searches = list_searches(site.level, true);
  Node* bound = bind_with_searches(call, kind, {&level, site.place});
  if (bound != nullptr && level.has_merged_subqueries) refuse_if_first_statement();
  return bound;
}

// Scores come second, since they are made of bound searches, from any level.
void bind_statement(Level* level) {
  const Contents contents = contents_of(level->query);
  if (!contents.has_calls || search_catalog() == nullptr) return;
  rewrite_calls(level, bind_searches, inline_function);
  if (contents.has_results) rewrite_calls(level, bind_results, nullptr);
  if (contents.has_whole_rows) {
    rewrite_calls(
        level, [](Node* node, Site site, bool) { return original_row(node, site.level); }, nullptr);
  }
}

bool was_bound_by_the_hook() { return statements_in_the_hook > 0; }

void register_binding() { next_planner = std::exchange(planner_hook, plan_statement); }

}  // namespace winnow

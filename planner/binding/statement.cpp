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

// As preprocess_function_rtes() would, so that the function's columns and calls can be seen. The
// planner may never come to this one, so nothing is evaluated, and a recursion is left to it.
void inline_function(RangeTblEntry* entry, Level* level) {
  Node*& call = linitial_node(RangeTblFunction, entry->functions)->funcexpr;
  if (level->root != nullptr || !IsA(call, FuncExpr)) return;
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

// The planner would inline a function only once it had simplified the searches that go with it. A
// trial without the arguments, which the planner may never evaluate, shows whether that matters.
Node* inline_our_calls(const Call& call) {
  if (call.kind != CallKind::SqlFunction) return nullptr;
  FuncExpr* trial = as_full_call(call.node);
  if (!any_node(trial, [](Node* node) { return IsA(node, Var); }) || has_our_call(trial->args)) {
    return nullptr;
  }
  trial->args = list_copy(trial->args);
  for (Node*& argument : items_of(trial->args)) {
    argument = as_node(column_beside(column_of(0), 1, exprType(argument)));
  }
  PlannerInfo* root = call.site.level->scratch_root();
  if (!has_our_call(eval_const_expressions(root, as_node(trial)))) return nullptr;
  return make_stand_in(eval_const_expressions(root, call.node));
}

Node* expand_shorthand(const Call& call) {
  SupportRequestSimplify request = {T_SupportRequestSimplify, call.site.level->scratch_root(),
                                    as_full_call(call.node)};
  const Oid support = get_func_support(request.fcall->funcid);
  return as_node(DatumGetPointer(OidFunctionCall1(support, PointerGetDatum(&request))));
}

Node* bind_searches(const Call& call) {
  Level* level = call.site.level;
  if (call.kind == CallKind::SqlRows) inline_function(castNode(RangeTblEntry, call.node), level);
  if (call.kind == CallKind::Shorthand) return expand_shorthand(call);
  if (call.kind != CallKind::Search) return nullptr;
  Node* search = IsA(call.node, FuncExpr) ? as_node(as_full_call(call.node)) : call.node;
  return bind_search(search, level, call.null_is_false);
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
      if (item.is_planned()) rewrite_calls(level, bind_searches);
      Node* its = bind_with_searches(castNode(FuncExpr, inside), kind, {level, kAboveJoins});
      is_scored_inside |= kind == CallKind::Score && its != nullptr && !IsA(its, Const);
      return its;
    });
    if (bound == nullptr && item.owner->is_late()) refuse_if_first_statement();
  }
  if (bound != nullptr || is_scored_inside) return bound;
  if (!find_searches(as_node(linitial(call->args)), site).has_negated) return nullptr;
  return kind == CallKind::Score ? as_type(zero_score(), call->funcresulttype)
                                 : bind_snippet(call, site, true);
}

// A view may have a score that the statement does not read. So one without a search only loses its
// column, and is an error if the planner comes to it.
Node* bind_results(const Call& written) {
  if (written.kind != CallKind::Score && written.kind != CallKind::Snippet) return nullptr;
  FuncExpr* call = as_full_call(written.node);
  if (written.kind == CallKind::Score && is_marked_score(call)) return nullptr;
  if (Node* bound = bind_result(call, written.site)) return bound;
  call->args =
      lcons(make_constant(TEXTOID, CStringGetTextDatum("")), list_copy_tail(call->args, 1));
  return as_node(call);
}

Node* restore_row(const Call& row) {
  if (row.kind != CallKind::WholeRow) return nullptr;
  return original_row(castNode(Var, row.node), row.site.level);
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
  if (site.level->first_merged != 0 && may_quote_private_words(call, site.level)) {
    refuse_late_binding();
  }
  if (Node* bound = bind_with_searches(call, kind, site)) return bound;
  if (site.level->query == nullptr || site.level->has_lost_conditions) return nullptr;
  Level level = *site.level;
  level.counts_functions = true;
  Node* bound = bind_with_searches(call, kind, {&level, site.place});
  if (bound != nullptr && level.first_merged != 0) refuse_if_first_statement();
  return bound;
}

// Scores come after searches, since they are made of bound ones, from any level. A statement whose
// only calls are in functions is bound when the planner meets one.
void bind_statement(Level* level) {
  Contents contents = rewrite_calls(level, bind_searches);
  if (!contents.has_calls && !level->is_late()) return;
  if (contents.has_functions) {
    rewrite_calls(level, inline_our_calls);
    contents = rewrite_calls(level, bind_searches);
  }
  if (contents.has_results) rewrite_calls(level, bind_results);
  if (contents.has_whole_rows) rewrite_calls(level, restore_row);
}

bool was_bound_by_the_hook() { return statements_in_the_hook > 0; }

void register_binding() { next_planner = std::exchange(planner_hook, plan_statement); }

}  // namespace winnow

#include "planner/binding/late.hpp"

#include <algorithm>

#include "am/analysis/query_source.hpp"
#include "am/pg/context_local.hpp"
#include "am/pg/node_search.hpp"
#include "planner/binding/bound_search.hpp"
#include "planner/binding/conditions.hpp"
#include "planner/binding/late_arrays.hpp"
#include "planner/binding/late_changes.hpp"
#include "planner/binding/placeholder.hpp"
#include "planner/binding/score.hpp"
#include "planner/binding/search.hpp"
#include "planner/binding/snippet.hpp"
#include "planner/binding/statement.hpp"
#include "planner/binding/table_origin.hpp"
#include "planner/shard/citus.hpp"

extern "C" {
#include "nodes/supportnodes.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"
}

// PostgreSQL's own functions need nothing of a root but its parameters, so the planner does not
// always pass that of the call's own level. In 15 to 18 it passes:
//
//   in                          for                       the root of
//   convert_EXISTS_to_ANY       an EXISTS's WHERE         the query around it
//   simplify_EXISTS_query       an EXISTS's LIMIT         the query around it
//   convert_VALUES_to_ANY (18)  the items of IN (VALUES)  the query around it
//   pull_up_simple_subquery     functions in its FROM     the subquery, with the wrong parent
//   get_relation_constraints    a CHECK constraint        the query, while its Vars have varno 1
namespace winnow {
namespace {

// The planner tries to hash an EXISTS right after it has made the plain subplan for it, and puts
// that into the query only afterwards.
bool is_hashing_an_exists(PlannerInfo* root) {
  if (root->glob->subroots == NIL) return false;
  const auto* newest = static_cast<const PlannerInfo*>(llast(root->glob->subroots));
  if (newest->parent_root != root || newest->parse->targetList != NIL) return false;
  const auto is_its_subplan = [id = list_length(root->glob->subroots)](Node* node) {
    return IsA(node, SubPlan) && castNode(SubPlan, node)->plan_id == id;
  };
  return !any_node(root->init_plans, is_its_subplan) &&
         !any_node(root->append_rel_list, is_its_subplan) &&
         !any_node_in_query(root->parse, is_its_subplan);
}

// The functions in FROM are simplified before subqueries are merged, and again afterwards. One that
// reads a column of its level is LATERAL, and the root's flag is set between the two.
bool is_yet_to_merge_subqueries(const PlannerInfo* root) {
  return !root->hasLateralRTEs &&
         std::ranges::any_of(items_of<RangeTblEntry>(root->parse->rtable), &RangeTblEntry::lateral);
}

// The second to fourth rows of the table concern only columns of outer levels.
bool has_certain_parents(const PlannerInfo* root) {
  for (const RangeTblEntry* entry : items_of<RangeTblEntry>(root->parse->rtable)) {
    if (entry->rtekind == RTE_FUNCTION) return false;
  }
  return root->parent_root != nullptr && !root->parse->hasSubLinks;
}

// The planner may be simplifying a copy of an expression, whose calls each ask in turn. So the
// level is kept, with its searches as they were.
Level* bound_level(PlannerInfo* root) {
  struct Levels : std::map<const PlannerInfo*, Level*> {};
  Level*& known = *pg_entry([root] { return &context_local<Levels>(root->planner_cxt)[root]; });
  if (known != nullptr) return known;
  Level* level = known = level_being_planned(root);
  level->has_lost_conditions = may_have_other_searches(root);
  if (loses_searched_columns(level)) refuse_late_binding();
  bind_statement(level);
  if (!level->has_lost_conditions) list_searches(level);
  return level;
}

Level* level_with_parents(PlannerInfo* root, bool with_parents) {
  const std::span entries = items_of<RangeTblEntry>(root->parse->rtable);
  const auto merged = std::ranges::find_if(entries, [](auto* entry) {
    return entry->rtekind == RTE_SUBQUERY && entry->subquery == nullptr;
  });
  return new (palloc(sizeof(Level))) Level{
      .query = root->parse,
      .statement = root->glob,
      .outer = with_parents && root->parent_root != nullptr
                   ? level_with_parents(root->parent_root, true)
                   : nullptr,
      .place = kAmongMergedJoins,
      .root = root,
      .first_merged = merged == entries.end() ? 0 : static_cast<int>(merged - entries.begin()) + 1,
      .has_lost_conditions = true,
      .has_fixed_columns = root->simple_rel_array != nullptr};
}

// In a constraint or an index's predicate, only what names its analyzer or has no column is bound.
Node* bind_without_a_query(FuncExpr* call) {
  WrittenSearch written;
  const bool is_search = match_written_search(as_node(call), &written);
  const bool is_snippet = get_func_support(call->funcid) == search_catalog()->snippet_support;
  if (!is_search && !(is_snippet && has_own_query(call))) return nullptr;
  const bool is_named =
      naming_of(is_search ? written.search : SearchOperator::Built, as_node(lsecond(call->args)))
          .options != nullptr;
  if (!is_named && !IsA(linitial(call->args), Const)) return nullptr;
  PlannerGlobal statement = {.type = T_PlannerGlobal};
  Level nowhere = {.statement = &statement, .may_have_placeholders = false};
  Node* bound = is_search ? bind_search(as_node(call), &nowhere, false)
                          : bind_result(call, {&nowhere, kAboveJoins});
  return bound == nullptr ? nullptr : eval_const_expressions(nullptr, bound);
}

// The planner has by now replaced a function's arguments by their values.
bool may_have_been_an_argument(PlannerInfo* root) {
  WrittenSearch written;
  const auto searches_a_parameter = [&](Node* node) {
    return match_written_search(node, &written) &&
           naming_of(written.search, written.words).options == nullptr &&
           any_node(written.left, [](Node* part) { return IsA(part, Param); });
  };
  return is_inside_a_function() && any_node_in_query(root->parse, searches_a_parameter);
}

// Citus prints it for the shards.
bool is_for_shards(const FuncExpr* call, Level* level) {
  return lists_its_searches(call) &&
         is_citus_table(table_origin(list_make1(linitial(call->args)), level).table);
}

Node* bind_call(PlannerInfo* root, FuncExpr* call) {
  if (root != nullptr && root->planner_cxt == nullptr && root->parse != nullptr) {
    return nullptr;  // binding's own
  }
  const bool is_search = is_written_search(as_node(call));
  if (!is_search && is_marked_score(call)) return place_score(root, call);
  if (root == nullptr || root->planner_cxt == nullptr) return bind_without_a_query(call);
  Level* level = level_being_planned(root);
  // What a hashed EXISTS reads of the query around it is not simplified again.
  if (level == nullptr && !is_search && contain_vars_of_level(as_node(call), 1) &&
      is_hashing_an_exists(root)) {
    refuse_late_binding();
  }
  if (level == nullptr || is_for_shards(call, level)) return nullptr;
  Node* first = as_node(linitial(call->args));
  if (contain_vars_of_level(first, 0)) {
    level = bound_level(root);
  } else if (is_search && IsA(first, Const) && may_have_been_an_argument(root)) {
    pg_entry(throw_unknown_analyzer);
  } else if (loses_searched_columns(level)) {
    refuse_late_binding();
  }

  Node* bound = is_search ? bind_search(as_node(call), level, false)
                          : bind_result(call, {level, kAboveJoins});
  if (bound == nullptr) {
    // With no answer, the planner would make the call again from a node that may be bound by now.
    if (is_search) return shifted(call, 0);
    if (root->parent_root != nullptr) refuse_if_first_statement();
    report_nothing_searched(get_func_name(call->funcid));
  }
  if (checkExprHasSubLink(bound)) root->parse->hasSubLinks = true;
  if (root->hasJoinRTEs) bound = WINNOW_FLATTEN_JOIN_ALIASES(root, bound);
  return eval_const_expressions(root, bound);
}

void add_context(void* /*argument*/) {
  if (was_bound_by_the_hook()) return;
  errcontext("the statement that loaded pg_winnow, which may succeed if it is run again");
}

}  // namespace

Level* level_being_planned(PlannerInfo* root) {
  if (root->simple_rel_array != nullptr || is_hashing_an_exists(root) ||
      is_yet_to_merge_subqueries(root)) {
    return nullptr;
  }
  return level_with_parents(root, has_certain_parents(root));
}

// Subqueries and WITH queries are planned from copies, so the levels around them still have them as
// they were written. The hook leaves a call only where no search is written.
bool may_want_a_reader(PlannerInfo* root) {
  if (was_bound_by_the_hook()) return false;
  for (Level* outer = level_with_parents(root, true)->outer; outer; outer = outer->outer) {
    List* written = NIL;
    for (const CommonTableExpr* cte : items_of<CommonTableExpr>(outer->query->cteList)) {
      if (cte->cterefcount == 1) written = lappend(written, cte->ctequery);
    }
    for (const RangeTblEntry* entry : items_of<RangeTblEntry>(outer->query->rtable)) {
      if (entry->subquery != nullptr) written = lappend(written, entry->subquery);
    }
    for (::Query* copy : items_of<::Query>(castNode(List, shifted(written, 0)))) {
      Level* inner = outer->enter(copy, kAmongMergedJoins);
      bind_statement(inner);
      if (inner->wanted_a_reader) return true;
    }
  }
  return false;
}

// The genetic optimizer asks from a context that lasts for one join order, and what we change in
// the query must outlive that.
Datum answer_planner(FunctionCallInfo fcinfo) {
  Node* request = as_node(PG_GETARG_POINTER(0));
  const bool is_simplifying = IsA(request, SupportRequestSimplify);
  if (!is_simplifying && !IsA(request, SupportRequestCost)) PG_RETURN_POINTER(nullptr);
  PlannerInfo* root = is_simplifying ? castNode(SupportRequestSimplify, request)->root
                                     : castNode(SupportRequestCost, request)->root;
  const bool is_planning = root != nullptr && root->planner_cxt != nullptr;
  MemoryContext caller =
      MemoryContextSwitchTo(is_planning ? root->planner_cxt : CurrentMemoryContext);
  ErrorContextCallback context = late_error_context();
  if (is_planning) error_context_stack = &context;

  Node* answer = nullptr;
  if (is_simplifying) {
    answer = bind_call(root, castNode(SupportRequestSimplify, request)->fcall);
  } else if (is_planning && root->simple_rel_array != nullptr) {
    bind_costed_search(root, castNode(SupportRequestCost, request)->node);
  }
  error_context_stack = context.previous;
  MemoryContextSwitchTo(caller);
  PG_RETURN_POINTER(answer);
}

// Every language gives errors a context, and so does SPI. A client's statement has only the one
// that prints its parameters.
bool is_inside_a_function() {
  for (const ErrorContextCallback* each = error_context_stack; each; each = each->previous) {
    if (each->callback != ParamsErrorCallback && each->callback != add_context) return true;
  }
  return false;
}

ErrorContextCallback late_error_context() { return {error_context_stack, add_context, nullptr}; }

void refuse_late_binding() {
  const bool is_first = !was_bound_by_the_hook();
  ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
          is_first ? errmsg("this statement cannot be a session's first use of pg_winnow")
                   : errmsg("a function cannot score or highlight its caller's searches here"),
          is_first ? errdetail("The library was loaded after planning had begun.") : 0,
          is_first ? errhint("Run the statement again, or add pg_winnow to "
                             "session_preload_libraries.")
                   : errhint("Write the call in the query itself."));
  pg_unreachable();
}

void refuse_if_first_statement() {
  if (!was_bound_by_the_hook()) refuse_late_binding();
}

void report_nothing_searched(const char* function) {
  ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
          errmsg("winnow.%s needs a column of a table that this query level searches", function),
          errdetail("The words of such a search must be within the call's reach, too."),
          errhint("Add a condition such as column ||| 'words', or use winnow.%s(column, query) "
                  "with a winnow.query.",
                  function));
  pg_unreachable();
}

}  // namespace winnow

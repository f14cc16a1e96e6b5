#include "planner/binding/late_changes.hpp"

#include "am/analysis/search_catalog.hpp"
#include "am/pg/node_search.hpp"
#include "planner/binding/bound_search.hpp"
#include "planner/binding/joins.hpp"
#include "planner/binding/late.hpp"

extern "C" {
#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "optimizer/optimizer.h"
#include "tcop/tcopprot.h"
#include "utils/lsyscache.h"
}

namespace winnow {
namespace {

bool is_written_call(Node* node) {
  return !IsA(node, ScalarArrayOpExpr) && OidIsValid(added_function(node)) &&
         is_in_our_library(get_func_support(added_function(node)));
}

// The condition that the planner simplifies first: the innermost one that was written.
Node** first_condition(Node* tree) {
  if (IsA(tree, RangeTblRef)) return nullptr;
  for (Node* member : items_of(members_of(tree))) {
    if (Node** first = first_condition(member)) return first;
  }
  const bool is_using = IsA(tree, JoinExpr) && castNode(JoinExpr, tree)->usingClause != NIL;
  return is_using ? nullptr : &condition_of(tree);
}

// The select list and RETURNING are simplified before the conditions. A simplified condition is a
// List, or nothing if it came out true.
bool has_written_conditions(const ::Query* query) {
  if (any_node(list_make2(query->targetList, query->returningList), is_written_call)) return true;
  const Node* condition = *first_condition(as_node(query->jointree));
  return condition != nullptr && !IsA(condition, List);
}

bool is_planned_subquery(Node* node) {
  return IsA(node, SubPlan) || (IsA(node, Param) && castNode(Param, node)->paramkind == PARAM_EXEC);
}

// Where all of a level was written by the client, its text shows that no search has been folded
// away: each of its operators is still in a condition. The planner adds a subquery for an IN.
bool has_every_search_of_the_text(const ::Query* query) {
  if (debug_query_string == nullptr || is_inside_a_function()) return false;
  for (const RangeTblEntry* entry : items_of<RangeTblEntry>(query->rtable)) {
    const bool is_subquery = entry->rtekind == RTE_SUBQUERY || entry->rtekind == RTE_CTE;
    if (entry->relkind == RELKIND_VIEW ||
        (is_subquery && strcmp(entry->eref->aliasname, "ANY_subquery") != 0)) {
      return false;
    }
  }
  bool has_any = false;
  for (const char* name : kSearchOperatorNames) {
    for (const char* at = debug_query_string; (at = strstr(at, name)) != nullptr; ++at) {
      has_any = any_node_below(query->jointree, [at](Node* node, Index) {
        return is_written_search(node) && operator_location(node) == at - debug_query_string &&
               !any_node(node, is_planned_subquery);
      });
      if (!has_any) return false;
    }
  }
  return has_any;
}

// A level that the planner has finished with may have pushed a search down, through a UNION too.
// A condition on a column becomes that column's expression on the way, but none passes a LIMIT.
bool may_have_received_searches(const PlannerInfo* root) {
  const auto is_searching_column = [root](Node* node, Index) {
    return IsA(node, TargetEntry) && root->parse->limitCount == nullptr &&
           has_our_call(node, BOOLOID);
  };
  for (const PlannerInfo* outer = root->parent_root; outer != nullptr; outer = outer->parent_root) {
    FromExpr* from = outer->parse->jointree;
    if (outer->simple_rel_array == nullptr || !contain_var_clause(as_node(from))) continue;
    if (has_our_call(from, BOOLOID) || any_node_below(outer->parse, is_searching_column))
      return true;
  }
  return false;
}

// From 18, the planner makes an array of ANY (VALUES ...), which was a subquery.
bool has_searches_of_subqueries(const ::Query* query) {
  return query->hasSubLinks && any_node(query->jointree, [](Node* node) {
           return IsA(node, ScalarArrayOpExpr) && is_written_search(node) &&
                  operator_location(node) < 0;
         });
}

}  // namespace

bool may_have_other_searches(const PlannerInfo* root) {
  return !(has_written_conditions(root->parse) || has_every_search_of_the_text(root->parse)) ||
         may_have_received_searches(root) || has_searches_of_subqueries(root->parse);
}

bool loses_searched_columns(Level* level) {
  WrittenSearch written;
  return any_node_in_query(level->query, [&](Node* node) {
    if (!match_written_search(node, &written) || IsA(written.left, Var)) return false;
    const List* before = pull_vars_of_level(written.left, 0);
    Node* simplified = eval_const_expressions(level->scratch_root(), written.left);
    return list_length(pull_vars_of_level(simplified, 0)) < list_length(before);
  });
}

}  // namespace winnow

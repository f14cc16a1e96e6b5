#include "planner/binding/late_changes.hpp"

#include "am/analysis/search_catalog.hpp"
#include "am/pg/expressions.hpp"
#include "am/pg/node_search.hpp"
#include "planner/binding/bound_search.hpp"

extern "C" {
#include "access/transam.h"
#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
}

namespace winnow {
namespace {

bool is_written_call(Node* node) {
  const auto is_ours = [](Oid function, void*) {
    return function >= FirstNormalObjectId && is_in_our_library(get_func_support(function));
  };
  return !IsA(node, ScalarArrayOpExpr) && check_functions_in_node(node, is_ours, nullptr);
}

// The select list and RETURNING are simplified first, and then the conditions, innermost first. A
// simplified condition is a List, or nothing if it came out true.
bool has_written_conditions(const ::Query* query) {
  if (any_node(list_make2(query->targetList, query->returningList), is_written_call)) return true;
  bool is_written = false;
  const auto reaches_first_condition = [&](Node* tree, const auto& recurse) -> bool {
    if (IsA(tree, RangeTblRef)) return false;
    const auto* join = IsA(tree, JoinExpr) ? castNode(JoinExpr, tree) : nullptr;
    ListCell* cell;
    foreach (cell, join != nullptr ? list_make2(join->larg, join->rarg)
                                   : castNode(FromExpr, tree)->fromlist) {
      if (recurse(as_node(lfirst(cell)), recurse)) return true;
    }
    if (join != nullptr && join->usingClause != NIL) return false;
    const Node* condition = join != nullptr ? join->quals : castNode(FromExpr, tree)->quals;
    is_written = condition != nullptr && !IsA(condition, List);
    return true;
  };
  reaches_first_condition(as_node(query->jointree), reaches_first_condition);
  return is_written;
}

// A level that the planner has finished with may have pushed a search down.
bool may_have_received_searches(const PlannerInfo* root) {
  const PlannerInfo* outer = root->parent_root;
  return outer != nullptr && outer->simple_rel_array != nullptr &&
         any_node(outer->parse->jointree, [](Node* node) {
           return check_functions_in_node(
               node, [](Oid function, void*) { return is_in_our_library(function); }, nullptr);
         });
}

// A WITH query is planned before its reader, whose searches count if it has none of its own.
bool may_need_a_readers_searches(const PlannerInfo* root) {
  const PlannerInfo* outer = root->parent_root;
  FromExpr* from = root->parse->jointree;
  Node* own = has_merged_subqueries(root->parse) ? from->quals : as_node(from);
  WrittenSearch written;
  return outer != nullptr &&
         list_length(outer->cte_plan_ids) < list_length(outer->parse->cteList) &&
         !any_node(own, [&](Node* node) { return match_written_search(node, &written); });
}

bool is_merged(const RangeTblEntry* entry) {
  return entry->rtekind == RTE_SUBQUERY && entry->subquery == nullptr;
}

// Of a merged subquery's columns only the names are left.
bool may_name_a_search(const ::Query* query, const char* name) {
  ListCell* cell;
  foreach (cell, query->rtable) {
    const Oid table = lfirst_node(RangeTblEntry, cell)->relid;
    const AttrNumber number = OidIsValid(table) ? get_attnum(table, name) : InvalidAttrNumber;
    if (number == InvalidAttrNumber) continue;
    if (get_rel_relkind(table) != RELKIND_VIEW || get_atttype(table, number) != BOOLOID)
      return false;
  }
  foreach (cell, query->cteList) {
    const CommonTableExpr* cte = lfirst_node(CommonTableExpr, cell);
    for (int i = 0; i < list_length(cte->ctecolnames); ++i) {
      if (strcmp(strVal(list_nth(cte->ctecolnames, i)), name) != 0) continue;
      if (list_nth_oid(cte->ctecoltypes, i) != BOOLOID) return false;
    }
  }
  return true;
}

// A search that was written on a subquery's column has the rest of that subquery between the two.
bool is_beside_its_column(Node* search, const Var* column, const ::Query* query) {
  constexpr size_t kShortestFrom = sizeof(" FROM t) WHERE");
  const int location = operator_location(search);
  if (location < 0 || column->location < 0) return location == column->location;
  RangeTblEntry* table = rt_fetch(column->varno, query->rtable);
  const size_t written =
      strlen(table->eref->aliasname) + strlen(get_rte_attribute_name(table, column->varattno));
  return std::cmp_less(location - column->location, written + kShortestFrom);
}

// Merged tables come after all of a level's own entries, such as a join that reads one of them.
bool is_own_table(int item, const ::Query* query) {
  return any_node(query->jointree, [item](Node* node) {
    if (!IsA(node, JoinExpr) || castNode(JoinExpr, node)->rtindex < item) return false;
    return any_node(node, [join = castNode(JoinExpr, node)->rtindex](Node* part) {
      return IsA(part, RangeTblRef) && castNode(RangeTblRef, part)->rtindex > join;
    });
  });
}

// Whether a search in the condition may be a column of a merged subquery, other than the first
// `skipped`: SELECT ... FROM (SELECT body ||| 'a' AS hit ...) WHERE hit. A subquery's tables come
// after it in the range table.
bool may_be_a_column(Node* search, Node* value, const ::Query* query, int skipped) {
  const List* columns = pull_vars_of_level(value, 0);
  if (columns == NIL || !IsA(llast(columns), Var)) return false;
  const Var* column = llast_node(Var, columns);
  for (int item = 1; item < column->varno; ++item) {
    const RangeTblEntry* entry = rt_fetch(item, query->rtable);
    if (!is_merged(entry) || skipped-- > 0) continue;
    ListCell* cell;
    foreach (cell, entry->eref->colnames) {
      if (may_name_a_search(query, strVal(lfirst(cell)))) {
        return is_beside_its_column(search, column, query) && !is_own_table(column->varno, query);
      }
    }
  }
  return false;
}

// From 18, the planner also makes an array of ANY (VALUES ...), which was a subquery.
bool may_have_gained_searches(Node* tree, const ::Query* query, int depth) {
  WrittenSearch written;
  if (match_written_search(tree, &written)) {
    return may_be_a_column(tree, written.left, query, depth) ||
           (IsA(tree, ScalarArrayOpExpr) && query->hasSubLinks && operator_location(tree) < 0);
  }
  depth += IsA(tree, FromExpr) && castNode(FromExpr, tree) != query->jointree;
  bool may_have = false;
  for_each_child(tree,
                 [&](Node* part) { may_have |= may_have_gained_searches(part, query, depth); });
  return may_have;
}

}  // namespace

bool has_merged_subqueries(const ::Query* query) {
  ListCell* cell;
  foreach (cell, query->rtable) {
    if (is_merged(lfirst_node(RangeTblEntry, cell))) return true;
  }
  return false;
}

bool may_have_other_searches(const PlannerInfo* root) {
  return !has_written_conditions(root->parse) || may_have_received_searches(root) ||
         may_need_a_readers_searches(root) ||
         may_have_gained_searches(as_node(root->parse->jointree), root->parse, 0);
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

#include "planner/group/best_rows.hpp"

#include <algorithm>
#include <optional>

#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "am/pg/node_rewrite.hpp"
#include "am/pg/node_search.hpp"
#include "planner/aggregate/query_shape.hpp"
#include "planner/group/family.hpp"
#include "planner/group/query_parts.hpp"
#include "planner/primary_key.hpp"

extern "C" {
#include "optimizer/optimizer.h"
#include "parser/parse_clause.h"
#include "parser/parse_oper.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
}

namespace winnow {
namespace {

// Null unless it is a subquery of that kind which reads one table.
::Query* subquery_in(Node* node, SubLinkType type) {
  if (!IsA(node, SubLink) || castNode(SubLink, node)->subLinkType != type) return nullptr;
  auto* query = castNode(Query, castNode(SubLink, node)->subselect);
  if (list_length(query->rtable) != 1 || only_item(query) != 1) return nullptr;
  const RangeTblEntry* table = rt_fetch(1, query->rtable);
  const bool is_plain = table->rtekind == RTE_RELATION && table->tablesample == nullptr &&
                        query->rowMarks == NIL && query->cteList == NIL &&
                        query->windowClause == NIL && !query->hasTargetSRFs;
  return is_plain ? query : nullptr;
}

Node* first_output(const ::Query* query) {
  return as_node(linitial_node(TargetEntry, query->targetList)->expr);
}

// The `x` of x IN (SELECT key ...), if it is a column; or null.
Node* tested_column(Node* sublink) {
  ::Query* keys = subquery_in(sublink, ANY_SUBLINK);
  Node* test = keys != nullptr ? castNode(SubLink, sublink)->testexpr : nullptr;
  if (!is_opclause(test) || !only_projects(keys) || !returns_all_rows(keys) ||
      !IsA(first_output(keys), Var) || contain_vars_of_level(as_node(keys), 1)) {
    return nullptr;
  }
  Node* key = strip_relabeling(as_node(llast(castNode(OpExpr, test)->args)));
  Node* column = IsA(key, Param) ? equated_to(key, test) : nullptr;
  return column != nullptr && IsA(column, Var) && castNode(Var, column)->varlevelsup == 0 ? column
                                                                                          : nullptr;
}

// FROM table WHERE conditions AND key = parent, where `parent` is a column of the level above.
struct Children {
  static std::optional<Children> of(const ::Query* query);

  bool operator==(const Children& other) const {
    return table->relid == other.table->relid && table->inh == other.table->inh &&
           equal(list_make3(key, parent, table->securityQuals),
                 list_make3(other.key, other.parent, other.table->securityQuals)) &&
           list_difference(conditions, other.conditions) == NIL &&
           list_difference(other.conditions, conditions) == NIL;
  }

  const RangeTblEntry* table;
  List* conditions;
  Node* key;
  Node* parent;  // as that level writes it
  Oid collation;
};

std::optional<Children> Children::of(const ::Query* query) {
  List* conditions = operands_of(query->jointree->quals, AND_EXPR);
  for (Node* link : items_of(conditions)) {
    const List* parents = pull_vars_of_level(link, 1);
    Node* key = list_length(parents) == 1 ? equated_to(as_node(linitial(parents)), link) : nullptr;
    if (key == nullptr || !IsA(key, Var) || castNode(Var, key)->varlevelsup != 0) continue;
    Node* parent = as_node(copyObjectImpl(linitial(parents)));
    IncrementVarSublevelsUp(parent, -1, 1);
    return Children{rt_fetch(1, query->rtable), list_delete_ptr(conditions, link), key, parent,
                    castNode(OpExpr, link)->inputcollid};
  }
  return std::nullopt;
}

// Whether the condition says no more than that there are such children, which have a `best` score.
bool asks_for_any(Node* condition, const Children& children, Node* best) {
  if (IsA(condition, NullTest)) return equal(condition, make_null_test(best, IS_NOT_NULL));
  if (Node* parent = tested_column(condition)) {
    const ::Query* keys = subquery_in(condition, ANY_SUBLINK);
    return !keys->hasDistinctOn &&
           children == Children{rt_fetch(1, keys->rtable),
                                operands_of(keys->jointree->quals, AND_EXPR), first_output(keys),
                                parent};
  }
  const ::Query* any = subquery_in(condition, EXISTS_SUBLINK);
  return any != nullptr && only_projects(any) &&
         (returns_all_rows(any) || has_at_most_one_row(any)) && Children::of(any) == children;
}

Node* score_in(Node* expression) {
  Node* score = nullptr;
  any_node(expression, [&](Node* node) { return is_score(node) && (score = node) != nullptr; });
  return score;
}

// Null unless it is the score of the first child in some order, or the greatest.
::Query* best_of_each_parent(const ::Query* first, const Children& children) {
  Node* output = first_output(first);
  const auto is_safe = [](const TargetEntry* each) {
    return IsA(each->expr, Var) || is_score(as_node(each->expr));
  };
  const bool is_first_row = is_score(output) && only_projects(first) &&
                            has_at_most_one_row(first) &&
                            std::ranges::all_of(items_of<TargetEntry>(first->targetList), is_safe);
  const bool is_extreme = is_greatest(output, score_in(output)) && first->groupClause == NIL &&
                          first->groupingSets == NIL && first->havingQual == nullptr &&
                          first->sortClause == NIL && returns_all_rows(first);
  if ((!is_first_row && !is_extreme) || first->distinctClause != NIL ||
      may_fail(as_node(children.conditions))) {
    return nullptr;
  }

  auto* best = castNode(Query, copyObjectImpl(first));
  best->jointree->quals =
      as_node(make_ands_explicit(castNode(List, copyObjectImpl(children.conditions))));
  best->limitCount = best->limitOffset = nullptr;
  const auto number = static_cast<AttrNumber>(list_length(best->targetList) + 1);
  TargetEntry* key = makeTargetEntry(as_expr(copyObjectImpl(children.key)), number, nullptr, true);
  best->targetList = lappend(best->targetList, key);
  SortGroupClause* clause = makeNode(SortGroupClause);
  clause->tleSortGroupRef = assignSortGroupRef(key, best->targetList);
  get_sort_group_operators(exprType(children.key), false, true, false, &clause->sortop,
                           &clause->eqop, nullptr, &clause->hashable);
  (is_extreme ? best->groupClause : best->distinctClause) = list_make1(clause);
  if (is_first_row) best->sortClause = lcons(clause, best->sortClause);
  best->hasDistinctOn = is_first_row;
  return OidIsValid(clause->sortop) && !contain_vars_of_level(as_node(best), 1) ? best : nullptr;
}

// Returns all of the subquery's columns, those that it only sorts by too. `condition` may be null.
List* join_in_place_of(::Query* query, Node* condition, ::Query* best) {
  for (TargetEntry* output : items_of<TargetEntry>(best->targetList)) {
    if (std::exchange(output->resjunk, false)) output->resname = pstrdup("?column?");
  }
  query->jointree->quals = as_node(make_ands_explicit(
      list_delete_ptr(operands_of(query->jointree->quals, AND_EXPR), condition)));
  return add_to_from(query, best, "best");
}

void link(::Query* query, Node* equality, Node* score, Node* best) {
  const auto from_join = [&](Node* node) {
    return equal(node, score) ? as_node(copyObjectImpl(best)) : nullptr;
  };
  query->targetList = castNode(List, rewrite_nodes(query->targetList, from_join));
  query->jointree->quals =
      make_and_qual(rewrite_nodes(query->jointree->quals, from_join), equality);
}

// Privileges are checked on the columns that a subquery names, even in the select list of EXISTS.
bool names_other_columns(Node* condition, ::Query* best) {
  return IsA(condition, SubLink) &&
         list_difference(pull_vars_of_level(castNode(SubLink, condition)->subselect, 0),
                         pull_vars_of_level(as_node(best), 0)) != NIL;
}

bool join_best_children(::Query* query, Node* condition, Node* order) {
  const ::Query* first = subquery_in(order, EXPR_SUBLINK);
  const std::optional<Children> children = first != nullptr ? Children::of(first) : std::nullopt;
  if (!children || !asks_for_any(condition, *children, order)) return false;
  ::Query* best = best_of_each_parent(first, *children);
  if (best == nullptr) return false;
  const List* columns =
      join_in_place_of(query, names_other_columns(condition, best) ? nullptr : condition, best);
  link(query, make_equality(children->parent, as_node(llast(columns)), children->collation), order,
       as_node(linitial(columns)));
  return true;
}

// The same row has the same score on both sides.
bool join_picked_rows(::Query* query, Node* condition, Node* order) {
  Node* column = tested_column(condition);
  ::Query* best = subquery_in(condition, ANY_SUBLINK);
  if (column == nullptr || !best->hasDistinctOn || !is_score(order)) return false;
  const int table = castNode(Var, column)->varno;
  const auto in_outer_terms = [&](void* expression) {
    Node* copy = as_node(copyObjectImpl(expression));
    ChangeVarNodes(copy, 1, table, 0);
    IncrementVarSublevelsUp(copy, -1, 1);
    return copy;
  };
  const RangeTblEntry* entry = rt_fetch(table, query->rtable);
  if (entry->relid != rt_fetch(1, best->rtable)->relid ||
      entry->inh != rt_fetch(1, best->rtable)->inh ||
      !equal(in_outer_terms(first_output(best)), column) ||
      !include_primary_key(list_make1(column), entry, table)) {
    return false;
  }
  for (const TargetEntry* output : items_of<TargetEntry>(best->targetList)) {
    if (!equal(in_outer_terms(output->expr), order)) continue;
    const Oid collation = castNode(OpExpr, castNode(SubLink, condition)->testexpr)->inputcollid;
    const List* columns = join_in_place_of(query, condition, best);
    link(query, make_equality(column, as_node(linitial(columns)), collation), order,
         as_node(list_nth(columns, output->resno - 1)));
    return true;
  }
  return false;
}

}  // namespace

bool join_best_rows(::Query* query) {
  if (!query->hasSubLinks || !only_projects(query)) return false;
  Node* order = get_sortgroupclause_expr(linitial_node(SortGroupClause, query->sortClause),
                                         query->targetList);
  return std::ranges::any_of(items_of(operands_of(query->jointree->quals, AND_EXPR)),
                             [&](Node* condition) {
                               return join_best_children(query, condition, order) ||
                                      join_picked_rows(query, condition, order);
                             });
}

}  // namespace winnow

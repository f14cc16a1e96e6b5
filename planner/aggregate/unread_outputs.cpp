#include "planner/aggregate/unread_outputs.hpp"

#include <algorithm>

#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "am/pg/node_search.hpp"
#include "executor/aggregate/value_aggregates.hpp"
#include "planner/aggregate/query_shape.hpp"

extern "C" {
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
}

namespace winnow {
namespace {

// 0 stands for all, and so does any column of a join, such as one that USING merges.
Bitmapset* columns_read(::Query* query, int item) {
  Bitmapset* columns = nullptr;
  any_node_below(query, [&](Node* node, Index depth) {
    if (!IsA(node, Var) || castNode(Var, node)->varlevelsup + 1 != depth) return false;
    const Var* column = castNode(Var, node);
    if (column->varno == item) {
      columns = bms_add_member(columns, column->varattno);
    } else if (rt_fetch(column->varno, query->rtable)->rtekind == RTE_JOIN) {
      columns = bms_add_member(columns, 0);
    }
    return false;
  });
  return columns;
}

const SortGroupClause* distinct_key(const ::Query* query, const TargetEntry* output) {
  return get_sortgroupref_clause_noerr(output->ressortgroupref, query->distinctClause);
}

void set_to_null(TargetEntry* output) {
  const Node* value = as_node(output->expr);
  output->expr = as_expr(makeNullConst(exprType(value), exprTypmod(value), exprCollation(value)));
}

// Privileges are checked for a table that stays in the range table, but not within a subquery that
// is never planned.
bool reads_only_tables(const ::Query* query) {
  return !query->hasSubLinks && query->cteList == NIL && query->rowMarks == NIL &&
         std::ranges::all_of(
             items_of<RangeTblEntry>(query->rtable), [](const RangeTblEntry* entry) {
               return entry->rtekind == RTE_JOIN
                          ? entry->jointype == JOIN_INNER
                          : entry->rtekind == RTE_RELATION && entry->tablesample == nullptr;
             });
}

// The planner removes a LEFT JOIN to a subquery that has no FROM.
void empty_if_unread(::Query* query, int item) {
  RangeTblEntry* entry = rt_fetch(item, query->rtable);
  if (entry->rtekind != RTE_SUBQUERY || entry->security_barrier) return;
  ::Query* subquery = entry->subquery;
  if (!has_at_most_one_row(subquery) || !only_projects(subquery) || !reads_only_tables(subquery) ||
      subquery->distinctClause != NIL || columns_read(query, item) != nullptr ||
      !may_use_index(query)) {
    return;
  }
  std::ranges::for_each(items_of<TargetEntry>(subquery->targetList), set_to_null);
  subquery->jointree = makeFromExpr(NIL, nullptr);
  subquery->sortClause = NIL;
  subquery->limitCount = nullptr;
  entry->lateral = false;
}

// From the last join to the first, since a lateral one may be all that reads an earlier one.
void empty_joins_in(::Query* query, Node* tree) {
  check_stack_depth();
  if (!IsA(tree, JoinExpr)) return;
  const JoinExpr* join = castNode(JoinExpr, tree);
  if (join->jointype == JOIN_LEFT && IsA(join->rarg, RangeTblRef)) {
    empty_if_unread(query, castNode(RangeTblRef, join->rarg)->rtindex);
  }
  empty_joins_in(query, join->larg);
}

}  // namespace

void drop_unread_outputs(::Query* query, int item, ::Query* subquery) {
  if (!only_projects(subquery)) return;
  const Bitmapset* read = columns_read(query, item);
  if (bms_is_member(0, read)) return;
  List* unread = NIL;
  for (TargetEntry* output : items_of<TargetEntry>(subquery->targetList)) {
    const SortGroupClause* key = distinct_key(subquery, output);
    if (!bms_is_member(output->resno, read)) {
      if (key == nullptr) unread = lappend(unread, output);
    } else if (subquery->hasDistinctOn &&
               (key == nullptr || !images_tell_values_apart(as_node(output->expr), key->eqop))) {
      return;  // even a key may show which row was chosen, as 1.0 or 1.00
    }
  }
  std::ranges::for_each(items_of<TargetEntry>(unread), set_to_null);
  subquery->hasDistinctOn = false;
}

void empty_unread_joins(::Query* query) {
  for (Node* item : items_of<Node>(query->jointree->fromlist)) empty_joins_in(query, item);
}

}  // namespace winnow

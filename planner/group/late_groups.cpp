#include "planner/group/late_groups.hpp"

#include <algorithm>

#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "am/pg/node_rewrite.hpp"
#include "am/pg/node_search.hpp"
#include "planner/aggregate/query_shape.hpp"
#include "planner/binding/joins.hpp"
#include "planner/group/query_parts.hpp"
#include "planner/primary_key.hpp"

extern "C" {
#include "access/genam.h"
#include "access/table.h"
#include "catalog/pg_am_d.h"
#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/rel.h"
}

namespace winnow {
namespace {

bool is_own_column(const Node* node) {
  return node != nullptr && IsA(node, Var) && reinterpret_cast<const Var*>(node)->varlevelsup == 0;
}

bool is_primary_key(const ::Query* query, Node* column) {
  const int table = castNode(Var, column)->varno;
  return include_primary_key(list_make1(column), rt_fetch(table, query->rtable), table);
}

bool leads_a_btree(const ::Query* query, const Var* column) {
  const RangeTblEntry* entry = rt_fetch(column->varno, query->rtable);
  if (entry->rtekind != RTE_RELATION) return false;
  Relation table = table_open(entry->relid, NoLock);
  const List* indexes = RelationGetIndexList(table);
  bool leads = false;
  for (int i = 0; i < list_length(indexes); ++i) {
    Relation index = index_open(list_nth_oid(indexes, i), AccessShareLock);
    leads |= index->rd_rel->relam == BTREE_AM_OID && index->rd_index->indisvalid &&
             index->rd_index->indkey.values[0] == column->varattno &&
             RelationGetIndexPredicate(index) == NIL;
    index_close(index, NoLock);
  }
  table_close(table, NoLock);
  return leads;
}

Node* one_level_up(Node* column) {
  Node* copy = as_node(copyObjectImpl(column));
  IncrementVarSublevelsUp(copy, 1, 0);
  return copy;
}

// Those on which a condition may as well go in WHERE.
List* group_keys_of(const ::Query* query) {
  if (!returns_all_rows(query) || query->groupingSets != NIL || query->hasWindowFuncs ||
      query->hasTargetSRFs || query->setOperations != nullptr) {
    return NIL;
  }
  return only_projects(query) ? query->distinctClause
                              : (query->distinctClause == NIL ? query->groupClause : NIL);
}

// With a primary key on one side and a B-tree on the other, no estimate can make this much slower.
bool make_lateral(::Query* query, const JoinExpr* join) {
  const int item = castNode(RangeTblRef, join->rarg)->rtindex;
  RangeTblEntry* entry = rt_fetch(item, query->rtable);
  if (entry->rtekind != RTE_SUBQUERY || entry->security_barrier) return false;
  ::Query* groups = entry->subquery;
  for (SortGroupClause* clause : items_of<SortGroupClause>(group_keys_of(groups))) {
    TargetEntry* output = get_sortgroupclause_tle(clause, groups->targetList);
    Node* key = ungrouped(groups, as_node(output->expr));
    for (Node* condition : items_of(operands_of(join->quals, AND_EXPR))) {
      Node* other = equated_to(as_node(makeVarFromTargetEntry(item, output)), condition);
      if (!is_own_column(key) || !is_own_column(other) ||
          !holds(join->larg, castNode(Var, other)->varno) || !is_primary_key(query, other) ||
          !leads_a_btree(groups, castNode(Var, key))) {
        continue;
      }
      Node* link =
          make_equality(key, one_level_up(other), castNode(OpExpr, condition)->inputcollid);
      groups->jointree->quals = make_and_qual(groups->jointree->quals, link);
      entry->lateral = true;
      return true;
    }
  }
  return false;
}

bool make_joins_lateral(::Query* query, Node* tree) {
  check_stack_depth();
  if (!IsA(tree, JoinExpr)) return false;
  const JoinExpr* join = castNode(JoinExpr, tree);
  const bool is_changed = (join->jointype == JOIN_INNER || join->jointype == JOIN_LEFT) &&
                          IsA(join->rarg, RangeTblRef) && make_lateral(query, join);
  return make_joins_lateral(query, join->larg) || is_changed;
}

bool picks_among_rows(const ::Query* query) {
  return !returns_all_rows(query) || query->hasDistinctOn || query->hasWindowFuncs ||
         query->rowMarks != NIL;
}

// Whether a copy of its FROM and WHERE might find other rows. A WITH query may be copied with it,
// and the scans of a recursive one would share their position.
bool may_differ_when_read_again(::Query* query) {
  return any_node_below(query, [](Node* node, Index) {
    if (IsA(node, SubLink)) {
      return picks_among_rows(castNode(Query, castNode(SubLink, node)->subselect));
    }
    if (!IsA(node, RangeTblEntry)) return false;
    const RangeTblEntry* entry = castNode(RangeTblEntry, node);
    return entry->tablesample != nullptr || entry->rtekind == RTE_CTE ||
           entry->relkind == RELKIND_FOREIGN_TABLE ||
           (entry->rtekind == RTE_SUBQUERY && picks_among_rows(entry->subquery));
  });
}

// The query's rows, for the group that the level above is on. Null unless the keys are columns.
::Query* rows_of_one_group(const ::Query* query) {
  auto* rows = castNode(Query, copyObjectImpl(query));
  IncrementVarSublevelsUp(as_node(rows), 1, 1);
  drop_groups(rows);
  rows->targetList = rows->sortClause = NIL;
  rows->havingQual = rows->limitCount = rows->limitOffset = nullptr;
  rows->limitOption = LIMIT_OPTION_COUNT;
  for (SortGroupClause* clause : items_of<SortGroupClause>(query->groupClause)) {
    Node* key = ungrouped(query, get_sortgroupclause_expr(clause, query->targetList));
    if (!is_own_column(key)) return nullptr;
    Expr* link = make_opclause(clause->eqop, BOOLOID, false, as_expr(copyObjectImpl(key)),
                               as_expr(one_level_up(key)), InvalidOid, exprCollation(key));
    if (!is_primary_key(query, key) || may_be_null_extended(query, castNode(Var, key)->varno)) {
      NodeSetTag(link, T_DistinctExpr);
      link = make_notclause(link);
    }
    rows->jointree->quals = make_and_qual(rows->jointree->quals, as_node(link));
  }
  return rows;
}

// What is left can stop at the LIMIT: see grouping.hpp.
bool move_other_aggregates(::Query* query) {
  Node* best = get_sortgroupclause_expr(linitial_node(SortGroupClause, query->sortClause),
                                        query->targetList);
  if (!IsA(best, Aggref) || !ignores_repeats(castNode(Aggref, best)) || !any_node(best, is_score) ||
      query->groupClause == NIL || query->groupingSets != NIL || query->hasWindowFuncs ||
      query->distinctClause != NIL || query->hasTargetSRFs || query->cteList != NIL) {
    return false;
  }
  const auto is_other = [&](Node* node) { return IsA(node, Aggref) && !equal(node, best); };
  List* sorted = get_sortgrouplist_exprs(query->sortClause, query->targetList);
  if (!any_node(query->targetList, is_other) ||
      any_node(list_make2(sorted, query->havingQual), is_other)) {
    return false;
  }
  ::Query* rows = rows_of_one_group(query);
  if (rows == nullptr || may_differ_when_read_again(rows)) return false;
  query->targetList = castNode(
      List, rewrite_nodes(query->targetList, [&](Node* node) -> Node* {
        if (!is_other(node) || castNode(Aggref, node)->agglevelsup != 0) return nullptr;
        auto* total = castNode(Query, copyObjectImpl(rows));
        Node* call = as_node(copyObjectImpl(node));
        IncrementVarSublevelsUp(call, 1, 1);
        total->targetList = list_make1(makeTargetEntry(as_expr(call), 1, pstrdup("total"), false));
        return make_sublink(query, EXPR_SUBLINK, total);
      }));
  return true;
}

}  // namespace

bool look_up_groups(::Query* query) {
  if (query->hasAggs) return move_other_aggregates(query);
  bool is_changed = false;
  for (Node* item : items_of(query->jointree->fromlist)) {
    is_changed |= make_joins_lateral(query, item);
  }
  return is_changed;
}

}  // namespace winnow

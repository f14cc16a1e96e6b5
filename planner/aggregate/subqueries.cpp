#include "planner/aggregate/subqueries.hpp"

#include <algorithm>

#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "am/pg/node_search.hpp"
#include "executor/aggregate/value_aggregates.hpp"
#include "planner/aggregate/key_translation.hpp"
#include "planner/aggregate/query_shape.hpp"
#include "planner/aggregate/translation.hpp"
#include "planner/aggregate/union_counts.hpp"
#include "planner/aggregate/unread_outputs.hpp"
#include "planner/binding/joins.hpp"
#include "planner/group/query_parts.hpp"
#include "planner/primary_key.hpp"

extern "C" {
#include "catalog/pg_type_d.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
}

namespace winnow {
namespace {

bool depends_on_order(const Aggref* aggregate) {
  if (follows_from_value_counts(aggregate)) return false;
  const std::optional<AggregateKind> kind = partial_state_kind(aggregate->aggfnoid);
  return !kind || kind == AggregateKind::Float4Sum || kind == AggregateKind::Float8Sum ||
         kind == AggregateKind::FloatAverage;
}

bool aggregates_in_any_order(::Query* query) {
  if (!query->hasAggs && query->groupClause == NIL) return false;
  return !any_node_below(query, [](Node* node, Index depth) {
    return IsA(node, Aggref) && castNode(Aggref, node)->agglevelsup + 1 == depth &&
           depends_on_order(castNode(Aggref, node));
  }) && !contain_volatile_functions(as_node(query));
}

// OFFSET 0 is written to keep conditions out of a subquery, or to compute an output only once.
bool needs_fence(::Query* query, int item, const ::Query* subquery) {
  if (only_item(query) != item || query->jointree->quals != nullptr ||
      query->havingQual != nullptr) {
    return true;
  }
  return any_node_below(query, [&](Node* node, Index depth) {
    if (!IsA(node, Var)) return false;
    const Var* column = castNode(Var, node);
    if (column->varno != item || column->varlevelsup + 1 != depth) return false;
    const TargetEntry* output = get_tle_by_resno(subquery->targetList, column->varattno);
    return output == nullptr || !IsA(output->expr, Var);
  });
}

bool has_distinct_rows_anyway(const ::Query* query) {
  const int item = only_item(query);
  return item != 0 && !query->hasTargetSRFs &&
         include_primary_key(get_sortgrouplist_exprs(query->distinctClause, query->targetList),
                             rt_fetch(item, query->rtable), item);
}

// The primary key, where the keys have that and read no other table.
SortGroupClause* deciding_key(const ::Query* query, const List* keys) {
  SortGroupClause* key = nullptr;
  Relids tables = nullptr;
  int table = 0;
  for (SortGroupClause* clause : items_of<SortGroupClause>(keys)) {
    Node* const value = ungrouped(query, get_sortgroupclause_expr(clause, query->targetList));
    tables = bms_join(tables, pull_varnos(nullptr, value));
    if (bms_get_singleton_member(tables, &table) &&
        include_primary_key(lappend(NIL, value), rt_fetch(table, query->rtable), table)) {
      key = clause;
    }
  }
  const bool suits = key != nullptr && OidIsValid(key->sortop) && bms_num_members(tables) == 1;
  return suits && holds(query->jointree, table) && !may_be_null_extended(query, table) ? key
                                                                                       : nullptr;
}

// Where repeats do not count, nor does a LEFT JOIN to a table that nothing reads. A subquery
// stays, or no privilege would be checked for its tables.
Node* without_unread_joins(::Query* query, Node* tree, Relids read) {
  check_stack_depth();
  if (!IsA(tree, JoinExpr)) return tree;
  JoinExpr* join = castNode(JoinExpr, tree);
  if (bms_is_member(join->rtindex, read) || !IsA(join->rarg, RangeTblRef)) return tree;
  const int right = castNode(RangeTblRef, join->rarg)->rtindex;
  if (join->jointype == JOIN_LEFT && !bms_is_member(right, read) &&
      rt_fetch(right, query->rtable)->rtekind == RTE_RELATION) {
    rt_fetch(join->rtindex, query->rtable)->jointype = JOIN_INNER;  // or the planner looks for it
    return without_unread_joins(query, join->larg, read);
  }
  join->larg =
      without_unread_joins(query, join->larg, bms_union(read, pull_varnos(nullptr, join->quals)));
  return tree;
}

// Leaves a row for each that the joins make, with the key as its first column and NULL in the rest.
void keep_only_key(::Query* query, Node* key) {
  for (TargetEntry* output : items_of<TargetEntry>(query->targetList)) {
    output->expr =
        as_expr(output->resno == 1 ? key : as_node(makeNullConst(TEXTOID, -1, InvalidOid)));
  }
  query->distinctClause = NIL;
  query->hasAggs = false;
  drop_groups(query);

  const bool has_lateral =
      std::ranges::any_of(items_of<RangeTblEntry>(query->rtable), &RangeTblEntry::lateral);
  List* items = query->jointree->fromlist;
  if (has_lateral || list_length(items) != 1) return;
  Relids read = pull_varnos(nullptr, as_node(list_make2(key, query->jointree->quals)));
  linitial(items) = without_unread_joins(query, as_node(linitial(items)), read);
}

// An ORM counts the rows of a table that it has joined to others by
//
//     SELECT count(*) FROM (SELECT DISTINCT items.*, score FROM ...)
//     SELECT count(*) FROM (SELECT count(tags.id) FROM ... GROUP BY items.id)
//
// Either becomes count(DISTINCT id) FROM (SELECT id FROM ...).
void move_keys_to_count(::Query* query, int item, ::Query* subquery) {
  Aggref* const count = only_count(query);
  if (count == nullptr || only_item(query) != item || subquery->hasTargetSRFs ||
      (subquery->distinctClause != NIL && (subquery->hasAggs || subquery->groupClause != NIL))) {
    return;
  }
  SortGroupClause* key =
      deciding_key(subquery, list_concat_copy(subquery->groupClause, subquery->distinctClause));
  if (key == nullptr || linitial_node(TargetEntry, subquery->targetList)->resjunk) return;

  keep_only_key(subquery, ungrouped(subquery, get_sortgroupclause_expr(key, subquery->targetList)));
  if (only_item(subquery) != 0) return;

  Var* column = makeVarFromTargetEntry(item, linitial_node(TargetEntry, subquery->targetList));
  TargetEntry* argument = makeTargetEntry(&column->xpr, 1, nullptr, false);
  argument->ressortgroupref = key->tleSortGroupRef;
  count->aggfnoid = F_COUNT_ANY;
  count->aggstar = false;
  count->args = lappend(NIL, argument);
  count->aggargtypes = lappend_oid(NIL, column->vartype);
  count->inputcollid = column->varcollid;
  count->aggdistinct = lappend(NIL, key);
}

// SELECT unnest(tags) FROM items becomes SELECT tag FROM items, unnest(tags) tag.
void move_unnest_to_from(::Query* query) {
  TargetEntry* output = nullptr;
  for (TargetEntry* each : items_of<TargetEntry>(query->targetList)) {
    if (!expression_returns_set(as_node(each->expr))) continue;
    if (output != nullptr) return;
    output = each;
  }
  Node* const call = as_node(output->expr);
  Node* const array = unnested_array(call);
  if (array == nullptr || !IsA(array, Var) || !is_keyword_type(exprType(call))) return;

  RangeTblFunction* function = makeNode(RangeTblFunction);
  function->funcexpr = call;
  function->funccolcount = 1;
  RangeTblEntry* entry = makeNode(RangeTblEntry);
  entry->rtekind = RTE_FUNCTION;
  entry->functions = lappend(NIL, function);
  entry->eref = makeAlias("unnest", lappend(NIL, makeString(pstrdup("unnest"))));
  entry->lateral = entry->inFromCl = true;
  query->rtable = lappend(query->rtable, entry);
  RangeTblRef* item = makeNode(RangeTblRef);
  item->rtindex = list_length(query->rtable);
  query->jointree->fromlist = lappend(query->jointree->fromlist, item);
  output->expr =
      as_expr(makeVar(item->rtindex, 1, exprType(call), exprTypmod(call), exprCollation(call), 0));
  query->hasTargetSRFs = false;
}

// Nothing depends on the order of the rows that `query` reads.
void simplify_inputs(::Query* query, bool may_drop_fence) {
  check_stack_depth();
  empty_unread_joins(query);
  for (int item = 1; item <= list_length(query->rtable); ++item) {
    ::Query* subquery = subquery_of(query, rt_fetch(item, query->rtable));
    if (subquery == nullptr || subquery->setOperations != nullptr || !returns_all_rows(subquery) ||
        !may_use_index(subquery)) {
      continue;
    }
    drop_unread_outputs(query, item, subquery);
    if (subquery->hasDistinctOn) continue;
    subquery->sortClause = NIL;
    const bool drops_fence = may_drop_fence && !needs_fence(query, item, subquery);
    if (drops_fence) subquery->limitCount = subquery->limitOffset = nullptr;

    if (subquery->groupingSets != NIL || subquery->havingQual != nullptr ||
        subquery->hasWindowFuncs) {
      continue;
    }
    move_keys_to_count(query, item, subquery);
    if (subquery->hasAggs || subquery->groupClause != NIL) continue;
    if (subquery->distinctClause != NIL && has_distinct_rows_anyway(subquery)) {
      subquery->distinctClause = NIL;
    }
    if (subquery->hasTargetSRFs && subquery->distinctClause == NIL) move_unnest_to_from(subquery);
    simplify_inputs(subquery, drops_fence);
  }
}

bool simplify_levels(Node* node, void* context) {
  if (node == nullptr) return false;
  if (!IsA(node, Query)) {
    return expression_tree_walker(node, WINNOW_TREE_WALKER(&simplify_levels), context);
  }
  auto* query = castNode(Query, node);
  const bool has_subquery =
      query->cteList != NIL ||
      std::ranges::any_of(items_of<RangeTblEntry>(query->rtable), [](const RangeTblEntry* entry) {
        return entry->rtekind == RTE_SUBQUERY;
      });
  if (has_subquery && aggregates_in_any_order(query)) {
    simplify_inputs(query, true);
    count_each_branch(query);
  }
  return (has_subquery || query->hasSubLinks) &&
         query_tree_walker(query, WINNOW_TREE_WALKER(&simplify_levels), context, 0);
}

}  // namespace

void simplify_subqueries(::Query* query) { simplify_levels(as_node(query), nullptr); }

}  // namespace winnow

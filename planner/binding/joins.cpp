#include "planner/binding/joins.hpp"

#include <algorithm>

#include "am/pg/node_search.hpp"

extern "C" {
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
}

namespace winnow {
namespace {

// Whether test(join) holds for any of the level's joins.
template <class Test>
bool any_join(const ::Query* query, Test test) {
  return any_node(query->jointree, [&](Node* node) {
    return IsA(node, JoinExpr) && test(castNode(JoinExpr, node));
  });
}

// A join that the planner has made of an EXISTS has no number.
bool null_extends(const JoinExpr* join, int member) {
  if (join->jointype == JOIN_INNER || join->rtindex == 0) return false;
  return (join->jointype != JOIN_RIGHT && holds(join->rarg, member)) ||
         ((join->jointype == JOIN_RIGHT || join->jointype == JOIN_FULL) &&
          holds(join->larg, member));
}

Relids nulling_joins(const ::Query* query, int member, Place place) {
  Relids joins = nullptr;
  any_join(query, [&](JoinExpr* join) {
    if (null_extends(join, member) && (place == kAboveJoins || !holds(join, place))) {
      joins = bms_add_member(joins, join->rtindex);
    }
    return false;
  });
  return joins;
}

bool is_lateral_to(RangeTblEntry* entry, int other) {
  if (!entry->lateral || entry->rtekind == RTE_RELATION) return entry->lateral;
  List* inputs =
      list_make4(entry->subquery, entry->functions, entry->values_lists, entry->tablefunc);
  return rangeTableEntry_used(as_node(inputs), other, 0);
}

// Whether the item's rows cannot be made before those of `place`, because of LATERAL references
// and outer joins.
bool comes_after(const ::Query* query, int item, Place place, Relids* seen) {
  if (item == place) return true;
  if (bms_is_member(item, *seen)) return false;
  *seen = bms_add_member(*seen, item);
  for (int other = 1; other <= list_length(query->rtable); ++other) {
    const auto joins_them = [&](JoinExpr* join) {
      if (!holds(join, other) || join->rtindex == other) return false;
      return join->rtindex == item ||
             (null_extends(join, item) && holds(join->larg, item) != holds(join->larg, other));
    };
    if ((is_lateral_to(rt_fetch(item, query->rtable), other) || any_join(query, joins_them)) &&
        comes_after(query, other, place, seen)) {
      return true;
    }
  }
  return false;
}

}  // namespace

List* members_of(Node* tree) {
  if (IsA(tree, FromExpr)) return castNode(FromExpr, tree)->fromlist;
  return list_make2(castNode(JoinExpr, tree)->larg, castNode(JoinExpr, tree)->rarg);
}

Node*& condition_of(Node* tree) {
  return IsA(tree, FromExpr) ? castNode(FromExpr, tree)->quals : castNode(JoinExpr, tree)->quals;
}

bool holds(void* tree, int member) {
  if (IsA(tree, RangeTblRef)) return castNode(RangeTblRef, tree)->rtindex == member;
  if (const JoinExpr* join = IsA(tree, JoinExpr) ? castNode(JoinExpr, tree) : nullptr) {
    return join->rtindex == member || holds(join->larg, member) || holds(join->rarg, member);
  }
  return std::ranges::any_of(items_of(members_of(as_node(tree))),
                             [member](Node* part) { return holds(part, member); });
}

bool may_be_null_extended(const ::Query* query, int item) {
  if (query->commandType == CMD_MERGE && item != query->resultRelation) return true;
  return any_join(query, [item](JoinExpr* join) { return null_extends(join, item); });
}

bool is_null_extended_with(const ::Query* query, int item, int other) {
  return bms_is_subset(nulling_joins(query, other, kAboveJoins),
                       nulling_joins(query, item, kAboveJoins));
}

bool is_in_reach(const ::Query* query, int item, Place place) {
  if (rt_fetch(place, query->rtable)->rtekind == RTE_JOIN) {
    return item != place && any_join(query, [&](JoinExpr* join) {
             return join->rtindex == place && holds(join, item);
           });
  }
  Relids seen = nullptr;
  return item != query->resultRelation && rt_fetch(item, query->rtable)->rtekind != RTE_JOIN &&
         !comes_after(query, item, place, &seen);
}

bool fit_to_place(Node* expression, int depth, const Level* level, Place place, int own_item) {
  const ::Query* query = level->query;
  List* others = NIL;
  for (Var* column : items_of<Var>(pull_vars_of_level(expression, depth))) {
    if (!IsA(column, Var)) return false;  // a placeholder, which only the planner may move
    if (column->varno == own_item) continue;
    // It is too late to make an item LATERAL once the planner has begun.
    if (place != kAboveJoins &&
        (level->root != nullptr || !is_in_reach(query, column->varno, place))) {
      return false;
    }
    others = lappend(others, column);
  }
  for (Var* column : items_of<Var>(others)) {
    WINNOW_SET_NULLING_JOINS(column, nulling_joins(query, column->varno, place));
  }
  if (others != NIL && place != kAboveJoins) {
    RangeTblEntry* entry = rt_fetch(place, query->rtable);
    if (entry->rtekind != RTE_JOIN) entry->lateral = true;
  }
  return true;
}

}  // namespace winnow

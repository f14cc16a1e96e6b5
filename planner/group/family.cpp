#include "planner/group/family.hpp"

#include <algorithm>

#include "am/analysis/search_catalog.hpp"
#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "am/pg/node_search.hpp"
#include "executor/score/score_call.hpp"
#include "planner/aggregate/query_shape.hpp"
#include "planner/binding/bound_search.hpp"
#include "planner/binding/placeholder.hpp"
#include "planner/group/query_parts.hpp"
#include "planner/primary_key.hpp"
#include "planner/shard/citus.hpp"

extern "C" {
#include "access/sysattr.h"
#include "catalog/pg_class.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
}

namespace winnow {
namespace {

template <class Visit>
void for_each_column(void* tree, Visit visit) {
  const Index own = IsA(tree, Query) ? 1 : 0;
  any_node_below(tree, [&](Node* node, Index depth) {
    if (IsA(node, Var) && castNode(Var, node)->varlevelsup + own == depth)
      visit(castNode(Var, node));
    return false;
  });
}

// The one item of FROM that the expression reads, or 0.
int only_table(Node* expression) {
  Bitmapset* tables = nullptr;
  for_each_column(expression,
                  [&](const Var* column) { tables = bms_add_member(tables, column->varno); });
  int relid = 0;
  return bms_get_singleton_member(tables, &relid) ? relid : 0;
}

int count_columns(void* tree, int relid) {
  int count = 0;
  if (tree != nullptr)
    for_each_column(tree, [&](const Var* column) { count += column->varno == relid; });
  return count;
}

bool has_search(void* conditions) {
  return any_node(conditions, [](Node* node) {
    BoundSearch search{};
    return match_bound_search(node, &search);
  });
}

// The tables that inner and left joins add one by one, and what is known of the joined rows.
struct Joins {
  explicit Joins(Query* query) : always(operands_of(query->jointree->quals, AND_EXPR)) {
    for (Node* item : items_of(query->jointree->fromlist)) add(item);
  }

  void add(Node* item) {
    if (IsA(item, RangeTblRef)) inner = bms_add_member(inner, castNode(RangeTblRef, item)->rtindex);
    if (!IsA(item, JoinExpr)) return;
    JoinExpr* join = castNode(JoinExpr, item);
    if (join->jointype == JOIN_INNER) {
      always = list_concat(always, operands_of(join->quals, AND_EXPR));
      add(join->rarg);
    } else if (join->jointype != JOIN_LEFT) {
      return;
    }
    if (IsA(join->rarg, RangeTblRef)) steps = lappend(steps, join);
    add(join->larg);
  }

  JoinExpr* join_of(int relid) const {
    for (JoinExpr* join : items_of<JoinExpr>(steps)) {
      if (castNode(RangeTblRef, join->rarg)->rtindex == relid) return join;
    }
    return nullptr;
  }

  // What holds wherever the table's row is not one of NULLs.
  List* conditions_with(int relid) const {
    const JoinExpr* join = join_of(relid);
    if (join == nullptr || join->jointype == JOIN_INNER) return always;
    return list_concat_copy(always, operands_of(join->quals, AND_EXPR));
  }

  List* always;                // conditions
  Bitmapset* inner = nullptr;  // tables
  List* steps = NIL;           // JoinExprs that add one table
};

bool is_plain_table(const RangeTblEntry* entry) {
  return entry->rtekind == RTE_RELATION && entry->tablesample == nullptr &&
         entry->relkind != RELKIND_FOREIGN_TABLE && !is_citus_table(entry->relid);
}

// Hits are found before the joins, so among rows that the query might never have tested. And a
// parent takes its score from its hit, which no test of that score may therefore drop.
List* filters_of(int relid, const Joins& joins) {
  List* filters = NIL;
  for (Node* each : items_of(joins.conditions_with(relid))) {
    const bool waits_for_join =
        !bms_is_member(relid, joins.inner) && list_member_ptr(joins.always, each);
    if (only_table(each) == relid && !any_node(each, is_score) &&
        !(waits_for_join && may_fail(each))) {
      filters = lappend(filters, each);
    }
  }
  return filters;
}

// NIL unless each arm reads one table, and each table is searched.
List* members_of(const Query* query, const Joins& joins, Node* condition) {
  List* members = NIL;
  for (Node* arm : items_of(operands_of(condition, OR_EXPR))) {
    const int relid = only_table(arm);
    if (relid == 0 || !is_plain_table(rt_fetch(relid, query->rtable)) || may_fail(arm)) return NIL;
    if (!bms_is_member(relid, joins.inner) &&
        (joins.join_of(relid) == nullptr || !bms_is_member(relid, find_nonnullable_rels(arm)))) {
      return NIL;
    }
    const std::span known = items_of<FamilyMember>(members);
    const auto member = std::ranges::find(known, relid, &FamilyMember::relid);
    if (member != known.end()) {
      (*member)->arms = lappend((*member)->arms, arm);
    } else {
      members = append_copy(members, FamilyMember{.relid = relid, .arms = list_make1(arm)});
    }
  }
  if (list_length(members) < 2) return NIL;
  for (FamilyMember* member : items_of<FamilyMember>(members)) {
    member->filters = filters_of(member->relid, joins);
    if (!has_search(list_make2(member->arms, member->filters))) return NIL;
  }
  return members;
}

// Finds `parent.column = an expression of the child`, and returns the parent's side.
Node* link_to(int parent, int column, FamilyMember* child, const Joins& joins) {
  for (Node* condition : items_of(joins.conditions_with(child->relid))) {
    if (!is_opclause(condition) || list_length(castNode(OpExpr, condition)->args) != 2) continue;
    const std::span sides = items_of(castNode(OpExpr, condition)->args);
    for (const size_t side : {0, 1}) {
      Node* key = strip_relabeling(sides[side]);
      if (IsA(key, Var) && only_table(key) == parent && castNode(Var, key)->varattno == column &&
          only_table(sides[1 - side]) == child->relid &&
          is_plain_equality(castNode(OpExpr, condition), key)) {
        child->keys = lappend(child->keys, sides[1 - side]);
        child->links = lappend(child->links, condition);
        return sides[side];
      }
    }
  }
  return nullptr;
}

bool link_children(const Query* query, const Joins& joins, FamilyMember* parent, List* members) {
  if (!bms_is_member(parent->relid, joins.inner)) return false;
  for (FamilyMember* member : items_of<FamilyMember>(members)) member->keys = member->links = NIL;

  const Bitmapset* columns = primary_key_of(rt_fetch(parent->relid, query->rtable));
  for (int bit = -1; (bit = bms_next_member(columns, bit)) >= 0;) {
    Node* key = nullptr;
    for (FamilyMember* child : items_of<FamilyMember>(members)) {
      if (child == parent) continue;
      Node* its = link_to(parent->relid, bit + FirstLowInvalidHeapAttributeNumber, child, joins);
      if (its == nullptr || (key != nullptr && !equal(key, its))) return false;
      key = its;
    }
    parent->keys = lappend(parent->keys, key);
  }
  return parent->keys != NIL;
}

// Whether each search that the score sums is one of the arms.
bool is_zero_unless(Node* score, const List* arms) {
  return !any_node(score, [&](Node* node) {
    if (!IsA(node, FuncExpr) ||
        castNode(FuncExpr, node)->funcid != search_catalog()->bm25_function) {
      return false;
    }
    const ScoreCall call(castNode(FuncExpr, node));
    for (int i = 0; i < call.search_count(); ++i) {
      const List* sides = list_make2(call.value(i), call.query(i));
      const bool is_an_arm = std::ranges::any_of(items_of(arms), [&](Node* arm) {
        return is_opclause(arm) && equal(castNode(OpExpr, arm)->args, sides) &&
               search_catalog()->is_bound_operator(castNode(OpExpr, arm)->opno);
      });
      if (!is_an_arm) return true;
    }
    return false;
  });
}

Node* score_of(Query* query, const FamilyMember* member) {
  Node* score = nullptr;
  any_node_in_query(query, [&](Node* node) {
    if (is_score(node) && is_marked_score(castNode(FuncExpr, node)) &&
        only_table(node) == member->relid && is_zero_unless(node, member->arms)) {
      score = node;
    }
    return score != nullptr;
  });
  return score;
}

// Whether the result is the same however often a joined row is repeated.
bool allows_repeats(Query* query) {
  if (!query->hasAggs && query->groupClause == NIL) {
    return query->distinctClause != NIL && !query->hasWindowFuncs;
  }
  return !any_node_below(query, [](Node* node, Index depth) {
    return IsA(node, Aggref) && castNode(Aggref, node)->agglevelsup + 1 == depth &&
           !ignores_repeats(castNode(Aggref, node));
  });
}

JoinExpr* needless_join(Query* query, const Joins& joins, const FamilyMember* child) {
  JoinExpr* join = joins.join_of(child->relid);
  if (join == nullptr) return nullptr;
  List* on = operands_of(join->quals, AND_EXPR);
  if (list_difference_ptr(on, list_concat_copy(child->links, child->filters)) != NIL)
    return nullptr;

  List* dispensable =
      list_make3(on, child->arms, rt_fetch(child->relid, query->rtable)->securityQuals);
  any_node(list_make2(query->targetList, query->havingQual), [&](Node* node) {
    if (is_greatest(node, child->score)) dispensable = lappend(dispensable, node);
    return false;
  });
  bool reads_a_join = false;
  for_each_column(query, [&](const Var* column) {
    reads_a_join |= rt_fetch(column->varno, query->rtable)->rtekind == RTE_JOIN;
  });
  const bool is_read =
      count_columns(query, child->relid) > count_columns(dispensable, child->relid);
  return is_read || reads_a_join || list_difference_ptr(child->links, on) != NIL ? nullptr : join;
}

}  // namespace

Family family_in(::Query* query) {
  if (query->commandType != CMD_SELECT || query->rowMarks != NIL || query->groupingSets != NIL ||
      list_length(query->rtable) < 2 ||
      !any_node(query->jointree->quals, [](Node* node) { return is_orclause(node); })) {
    return {};
  }
  const Joins joins(query);
  for (Node* condition : items_of(operands_of(query->jointree->quals, AND_EXPR))) {
    if (!is_orclause(condition)) continue;
    List* members = members_of(query, joins, condition);
    for (FamilyMember* parent : items_of<FamilyMember>(members)) {
      if (!link_children(query, joins, parent, members)) continue;
      if (contain_volatile_functions(as_node(query))) return {};
      for (FamilyMember* member : items_of<FamilyMember>(members)) {
        member->score = score_of(query, member);
        if (member != parent && allows_repeats(query)) {
          member->needless_join = needless_join(query, joins, member);
        }
      }
      return {condition, lcons(parent, list_delete_ptr(members, parent))};
    }
  }
  return {};
}

bool is_greatest(Node* node, const Node* score) {
  if (!IsA(node, Aggref)) return false;
  const Aggref* call = castNode(Aggref, node);
  return call->aggfnoid == F_MAX_FLOAT4 && call->agglevelsup == 0 && call->aggfilter == nullptr &&
         list_length(call->args) == 1 && equal(linitial_node(TargetEntry, call->args)->expr, score);
}

}  // namespace winnow

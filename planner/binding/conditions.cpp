#include "planner/binding/conditions.hpp"

#include "am/analysis/search_catalog.hpp"
#include "am/pg/node_search.hpp"
#include "planner/binding/bound_search.hpp"
#include "planner/binding/branches.hpp"
#include "planner/binding/joins.hpp"
#include "planner/binding/late.hpp"
#include "planner/binding/search.hpp"
#include "planner/binding/traversal.hpp"

extern "C" {
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"
}

namespace winnow {
namespace {

struct ListedSearch {
  List* sides;  // the searched value and its bound query, unless a planned subquery keeps them
  bool is_negated;
  bool is_stored;  // whether it comes from the catalogs, as a view's does
  bool is_in_a_function;
  const Node* clause;
  Node* only_for;  // the part of the join tree whose items it can be a search of
};

// Whether the node turns the truth of a search among its arguments around, or ignores it.
bool negates(Node* node) {
  if (IsA(node, BooleanTest)) {
    const BoolTestType test = castNode(BooleanTest, node)->booltesttype;
    return test != IS_TRUE && test != IS_NOT_FALSE;
  }
  if (IsA(node, OpExpr) || IsA(node, DistinctExpr)) {
    const auto* test = reinterpret_cast<const OpExpr*>(node);
    const bool differs = test->opfuncid == F_BOOLNE || IsA(node, DistinctExpr);
    return list_member(test->args, makeBoolConst(differs, false));
  }
  return IsA(node, NullTest) || is_notclause(node);
}

// Null unless the node is a bound search. One of an array scores as all of its elements.
List* sides_of(Node* node) {
  const SearchCatalog* catalog = search_catalog();
  if (is_bound_search(node)) return castNode(OpExpr, node)->args;
  if (!IsA(node, ScalarArrayOpExpr) ||
      !catalog->is_bound_operator(castNode(ScalarArrayOpExpr, node)->opno)) {
    return NIL;
  }
  List* sides = castNode(List, shifted(castNode(ScalarArrayOpExpr, node)->args, 0));
  auto* each = static_cast<FuncExpr*>(lsecond(sides));
  if (!IsA(each, FuncExpr) || each->funcid != catalog->bind_each_function) return NIL;
  each->funcid = catalog->bind_function;
  each->funcresulttype = catalog->bound_query_type;
  return sides;
}

List* searches_in(Node* node, Level* level, ListedSearch found);

// A subquery's column stands for its expression, as in WHERE hit over SELECT body ||| 'a' AS hit.
List* searches_behind(Node* column, Level* level, const ListedSearch& found) {
  const RangeTblEntry* entry = entry_of(castNode(Var, column), level);
  if (entry == nullptr || entry->rtekind == RTE_RELATION || is_whole_row(column)) return NIL;
  const FromItem item(column, level);
  if (!equal(item.expression, column)) return searches_in(item.expression, level, found);
  const std::span branches = item.branches();
  if (branches.size() != 1 || item.is_barrier() || item.mixes_rows()) return NIL;
  Node* inside = item.move_into(branches[0], column);
  if (expression_returns_set(inside)) return NIL;
  List* searches = searches_in(inside, branches[0]->level, found);
  for (ListedSearch* search : items_of<ListedSearch>(searches)) {
    search->sides = castNode(List, item.move_out(search->sides));
  }
  return searches;
}

// A cast of a condition to boolean, which no user can write, hides its searches. Those of a WITH
// query whose copy is planned are not bound yet.
List* searches_in(Node* node, Level* level, ListedSearch found) {
  check_stack_depth();
  if (node == nullptr || IsA(node, SubLink) || IsA(node, SubPlan) ||
      (IsA(node, RelabelType) && exprType(node) == BOOLOID && !is_stand_in(node))) {
    return NIL;
  }
  found.is_in_a_function |= is_stand_in(node);
  if (IsA(node, Var)) return searches_behind(node, level, found);
  if (Node* bound = bind_search(node, level, false)) node = bound;
  if ((found.sides = sides_of(node)) != NIL) {
    found.is_stored = operator_location(node) < 0;
    return append_copy(NIL, found);
  }
  found.is_negated ^= negates(node);
  List* searches = NIL;
  for_each_child(
      node, [&](Node* part) { searches = list_concat(searches, searches_in(part, level, found)); });
  return searches;
}

// What the planner has merged into a level keeps its own FROM. A join that it has made of an EXISTS
// has that on its right.
List* searches_in_join_tree(Node* tree, Level* level, ListedSearch found) {
  check_stack_depth();
  if (IsA(tree, RangeTblRef)) return NIL;
  List* searches = NIL;
  for (Node* member : items_of(members_of(tree))) {
    searches = list_concat(searches, searches_in_join_tree(member, level, found));
  }
  found.clause = tree;
  found.only_for = tree == as_node(level->query->jointree) ? nullptr : tree;
  const JoinExpr* join = IsA(tree, JoinExpr) ? castNode(JoinExpr, tree) : nullptr;
  if (join != nullptr && (join->jointype == JOIN_SEMI || join->jointype == JOIN_ANTI)) {
    found.only_for = join->rarg;
  }
  return list_concat(searches, searches_in(condition_of(tree), level, found));
}

List* searches_on(Level* level, int item, FoundSearches* found);

// The planner has made the item a branch of a UNION ALL, whose searches are then the item's.
List* searches_of_union(Level* level, int item, FoundSearches* found) {
  for (const AppendRelInfo* link : level->union_links()) {
    const auto parent = static_cast<int>(link->parent_relid);
    if (static_cast<int>(link->child_relid) != item || OidIsValid(link->parent_reloid)) continue;
    List* searches = searches_on(level, parent, found);
    if (searches == NIL) return NIL;
    const FromItem whole(level, column_of(parent));
    const Branch branch = {level, link->translated_vars};
    Node* moved = whole.move_into(&branch, searches);
    if (moved == nullptr || whole.is_barrier()) refuse_late_binding();
    return castNode(List, moved);
  }
  return NIL;
}

// The searches that the level's own conditions make on one of its items.
List* searches_on(Level* level, int item, FoundSearches* found) {
  if (level->has_lost_conditions) refuse_late_binding();
  List* searches = NIL;
  const ListedSearch* previous = nullptr;
  for (const ListedSearch* search : items_of<ListedSearch>(list_searches(level))) {
    if (search->is_in_a_function != level->counts_functions) continue;
    if (search->sides == NIL) refuse_late_binding();
    const Var* source = only_source(without_aliases(linitial(search->sides), level));
    if (source == nullptr || source->varlevelsup != 0 || source->varno != item ||
        (search->only_for != nullptr && !holds(search->only_for, item))) {
      continue;
    }
    found->has_negated |= search->is_negated;
    if (search->is_negated) continue;
    if (previous != nullptr) {
      // Two clauses may have been of two SELECTs.
      if (level->first_merged != 0 && previous->clause != search->clause) refuse_late_binding();
      // The WHERE of a view that the statement changes comes after the statement's own.
      if (search->is_stored && changed_views(level->query) != NIL) {
        if (!previous->is_stored) break;
        if (is_inside_a_function()) refuse_late_binding();
      }
    }
    previous = search;
    searches = lappend(searches, shifted(search->sides, 0));
  }
  return searches != NIL ? searches : searches_of_union(level, item, found);
}

// The searches that the level `distance` out from this one makes on what comes from here, moved in.
// One that cannot be moved keeps its value and loses its query. One that has passed a barrier has
// its value outside as a third member.
List* searches_from(Level* level, int distance, int item, FoundSearches* found) {
  if (distance == 0) return searches_on(level, item, found);
  List* searches = NIL;
  Level* whole = item_level(level);
  const RangeTblEntry* entry = whole->reader->entry(whole->item);
  for (List* sides :
       items_of<List>(searches_from(whole->reader, distance - 1, whole->item, found))) {
    Node* outside = without_aliases(linitial(sides), whole->reader);
    Node* value = move_inward(level, outside);
    Node* query = without_aliases(lsecond(sides), whole->reader);
    // Behind a barrier it may be computed for hidden rows.
    const bool can_leak = entry->security_barrier && reads_own_column(query, entry, whole->item);
    query = query == nullptr || can_leak ? nullptr : move_inward(level, query);
    if (value == nullptr) continue;
    if (entry->security_barrier && list_length(sides) == 2) sides = lappend(sides, outside);
    searches = lappend(searches, list_concat(list_make2(value, query), list_copy_tail(sides, 2)));
  }
  return searches;
}

// The searched table's columns become those of the call's own row, as for `old.id` in RETURNING.
bool fit_to_call(List* sides, const Var* column, const Level* owner, Place place) {
  if (lsecond(sides) == nullptr || !fit_to_place(as_node(sides), 0, owner, place, column->varno)) {
    return false;
  }
  for (Var* each : items_of<Var>(pull_vars_of_level(as_node(sides), 0))) {
    if (each->varno != column->varno) continue;
    WINNOW_SET_NULLING_JOINS(each, WINNOW_NULLING_JOINS(const_cast<Var*>(column)));
    WINNOW_COPY_ROW_VERSION(each, column);
  }
  return true;
}

// A call that has been merged out of a subquery could have read another item's words there only if
// that could be LATERAL, which two that read each other cannot. A join's columns show such calls.
bool may_have_lacked_words(int item, int other, Level* level) {
  const auto shows_no_call = [&](Node* tree) {
    const int join = IsA(tree, JoinExpr) ? castNode(JoinExpr, tree)->rtindex : 0;
    return join != 0 && holds(tree, item) && holds(tree, other) &&
           !has_our_call(level->entry(join)->joinaliasvars);
  };
  const auto takes_its_words = [item](const ListedSearch* search) {
    return search->sides != NIL && rangeTableEntry_used(as_node(lsecond(search->sides)), item, 0) &&
           !rangeTableEntry_used(as_node(linitial(search->sides)), item, 0);
  };
  return other != item && !any_node(level->query->jointree, shows_no_call) &&
         (!is_in_reach(level->query, other, item) ||
          std::ranges::any_of(items_of<ListedSearch>(list_searches(level)), takes_its_words));
}

void check_words_of_merged_call(Node* words, int item, Level* level) {
  if (level->first_merged == 0 || item < level->first_merged) return;
  for (Var* column : items_of<Var>(pull_vars_of_level(without_aliases(words, level), 0))) {
    if (IsA(column, Var) && may_have_lacked_words(item, column->varno, level)) {
      refuse_if_first_statement();
    }
  }
}

}  // namespace

List* list_searches(Level* level) {
  if (level->searches) return *level->searches;
  List* searches = searches_in_join_tree(as_node(level->query->jointree), level, {});
  // The planner makes a join of it.
  Node** merge = level->root == nullptr ? WINNOW_MERGE_CONDITION(level->query) : nullptr;
  if (merge != nullptr) searches = list_concat(searches, searches_in(*merge, level, {}));
  return level->searches.emplace(searches);
}

bool are_of_one_table(Node* first, Node* second, Level* level) {
  return any_origin(list_make2(first, second), level, [](const FromItem& item, Passage) {
    const std::span both = items_of(castNode(List, item.expression));
    return equal(both[0], both[1]) || (item.column != nullptr && only_source(both[0]) != nullptr &&
                                       only_source(both[1]) != nullptr);
  });
}

FoundSearches find_searches(Node* column, Site site) {
  FoundSearches found = {};
  column = without_aliases(column, site.level);
  const Var* source = only_source(column);
  Level* owner = source == nullptr ? nullptr : site.level->up(source->varlevelsup);
  if (owner == nullptr) return found;
  const auto depth = static_cast<int>(source->varlevelsup);
  const Place place = depth == 0 ? site.place : site.level->up(depth - 1)->place;
  column = shifted(column, -depth);

  Level* searcher = owner;
  for (int distance = 0;; ++distance) {
    for (List* sides : items_of<List>(searches_from(owner, distance, source->varno, &found))) {
      linitial(sides) = without_aliases(linitial(sides), owner);
      if (!are_of_one_table(column, as_node(linitial(sides)), owner)) continue;
      found.outside = list_concat(found.outside, list_copy_tail(sides, 2));
      sides = list_truncate(sides, 2);
      if (!fit_to_call(sides, source, owner, place)) {
        if (owner->root != nullptr) refuse_late_binding();
        return {};
      }
      check_words_of_merged_call(as_node(lsecond(sides)), source->varno, owner);
      found.searches = lappend(found.searches, depth == 0 ? as_node(sides) : shifted(sides, depth));
    }
    Level* whole = item_level(searcher);
    if (searcher->root != nullptr && (found.searches == NIL || searcher->first_merged != 0) &&
        may_want_a_reader(searcher->root)) {
      refuse_late_binding();
    }
    whole->wanted_a_reader |= found.searches == NIL;
    if (found.searches != NIL || whole->reader == nullptr) return found;
    if (whole->reader->entry(whole->item)->security_barrier) found.barrier = whole;
    searcher = whole->reader;
  }
}

}  // namespace winnow

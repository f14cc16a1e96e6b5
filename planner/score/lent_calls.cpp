#include "planner/score/lent_calls.hpp"

#include <utility>

#include "am/pg/node_rewrite.hpp"
#include "am/pg/node_search.hpp"
#include "executor/score/score_call.hpp"
#include "planner/binding/query_level.hpp"
#include "planner/score/join_tree.hpp"
#include "planner/score/level_notes.hpp"

extern "C" {
#include "nodes/makefuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/subselect.h"
#include "optimizer/tlist.h"
#include "rewrite/rewriteManip.h"
}

namespace winnow {
namespace {

bool is_score_or_snippet(Node* node) {
  return is_call_of(node, "score") || is_call_of(node, "snippet");
}

// A place `depth` levels inside the query of `root`, in a LATERAL subquery.
struct Place {
  PlannerInfo* root;
  Relids readable;
  int depth = 0;

  Place inside() const { return {root, readable, depth + 1}; }
};

// How many levels up the innermost of the expression's columns is; -1 if it has none.
int nearest_level_in(Node* expression) {
  int nearest = -1;
  any_node(expression, [&](Node* node) {
    if (!IsA(node, Var) && !IsA(node, PlaceHolderVar)) return false;
    const auto level =
        static_cast<int>(IsA(node, Var) ? castNode(Var, node)->varlevelsup
                                        : castNode(PlaceHolderVar, node)->phlevelsup);
    if (nearest < 0 || level < nearest) nearest = level;
    return false;
  });
  return nearest;
}

bool is_lent(Node* node, int depth) {
  if (IsA(node, PlaceHolderVar)) {
    return static_cast<int>(castNode(PlaceHolderVar, node)->phlevelsup) == depth &&
           may_search_a_column(node);
  }
  if (!is_score_or_snippet(node) || nearest_level_in(node) != depth) return false;
  return !any_node(node, [](Node* part) {
    return IsA(part, SubLink) || IsA(part, Aggref) || IsA(part, WindowFunc);
  });
}

bool has_lent_call(Node* node, void* context) {
  const int depth = *static_cast<int*>(context);
  if (node == nullptr) return false;
  if (IsA(node, Query)) {
    int inside = depth + 1;
    return query_tree_walker(castNode(Query, node), WINNOW_TREE_WALKER(&has_lent_call), &inside, 0);
  }
  return is_lent(node, depth) ||
         expression_tree_walker(node, WINNOW_TREE_WALKER(&has_lent_call), context);
}

// The subquery cannot be given a plan of another level, nor a table that it may have to precede.
Node* rewrite_call(Node* node, const Place& place) {
  auto* call = static_cast<Node*>(copyObjectImpl(node));
  IncrementVarSublevelsUp(call, -place.depth, 0);
  Node* rewritten = eval_const_expressions(place.root, call);
  Relids readable = bms_union(place.readable, pull_varnos(place.root, call));
  if (any_node(rewritten, [](Node* part) { return IsA(part, SubPlan); }) ||
      !bms_is_subset(tables_in(rewritten), readable)) {
    return node;
  }
  Relids joins_above = bms_difference(relids_in(place.root->parse->jointree), readable);
  rewritten = static_cast<Node*>(
      copyObjectImpl(WINNOW_REMOVE_NULLING_JOINS(rewritten, joins_above, nullptr)));
  IncrementVarSublevelsUp(rewritten, place.depth, 0);
  return rewritten;
}

Node* rewrite_calls(Node* node, void* context) {
  const Place& place = *static_cast<Place*>(context);
  if (node == nullptr) return nullptr;
  if (IsA(node, Query)) {
    Place inside = place.inside();
    ::Query* query =
        query_tree_mutator(castNode(Query, node), WINNOW_TREE_MUTATOR(&rewrite_calls), &inside, 0);
    // The words may come from one.
    query->hasSubLinks |= checkExprHasSubLink(reinterpret_cast<Node*>(query));
    return reinterpret_cast<Node*>(query);
  }
  if (is_lent(node, place.depth)) return rewrite_call(node, place);
  return expression_tree_mutator(node, WINNOW_TREE_MUTATOR(&rewrite_calls), context);
}

void rewrite_in_lateral_subqueries(PlannerInfo* root) {
  auto* tree = reinterpret_cast<Node*>(root->parse->jointree);
  ListCell* cell;
  foreach (cell, root->parse->rtable) {
    RangeTblEntry* entry = lfirst_node(RangeTblEntry, cell);
    if (entry->rtekind != RTE_SUBQUERY || !entry->lateral) continue;
    auto* subquery = reinterpret_cast<Node*>(entry->subquery);
    if (int depth = 0; !has_lent_call(subquery, &depth)) continue;
    // The merged branches of a UNION ALL are rewritten already, so the others must be, and so must
    // the whole, which tells the planner what they all read.
    const int varno = foreach_current_index(cell) + 1;
    const bool is_union = entry->inh || !bms_is_member(varno, relids_in(tree));
    Place top = {certain_root(root), is_union ? relids_in(tree) : relids_before(tree, varno)};
    entry->subquery = castNode(Query, rewrite_calls(subquery, &top));
  }
}

// The rest of the expression is past the steps that follow simplification.
Node* rewrite_late(PlannerInfo* root, Node* call) {
  call = eval_const_expressions(certain_root(root), call);
  if (checkExprHasSubLink(call)) call = SS_process_sublinks(root, call, false);
  return root->query_level > 1 ? SS_replace_correlation_vars(root, call) : call;
}

Node* with_calls_rewritten(PlannerInfo* root, void* tree) {
  return rewrite_nodes(tree, [root](Node* node) -> Node* {
    if (is_envelope(root, node)) {
      return with_calls_rewritten(root, castNode(PlaceHolderVar, node)->phexpr);
    }
    return is_score_or_snippet(node) ? rewrite_late(root, node) : nullptr;
  });
}

// A subplan is passed envelopes, and placeholders as its own level left them. The outer side of a
// hashed EXISTS was simplified with a root that could not be believed. An envelope anywhere else is
// from a subquery that was merged after all, and becomes a real placeholder.
void rewrite_around_subplans(PlannerInfo* root) {
  const auto rewrite = [root](Node* node) {
    if (is_envelope(root, node)) {
      PlaceHolderVar* envelope = castNode(PlaceHolderVar, node);
      envelope->phrels = pull_varnos(root, reinterpret_cast<Node*>(envelope->phexpr));
    } else if (IsA(node, SubPlan) && any_node(node, is_score_or_snippet)) {
      SubPlan* plan = castNode(SubPlan, node);
      plan->testexpr = with_calls_rewritten(root, plan->testexpr);
      plan->args = castNode(List, with_calls_rewritten(root, plan->args));
    }
    return false;
  };
  any_node_in_query(root->parse, rewrite);
  any_node(root->processed_tlist, rewrite);
  any_node(root->append_rel_list, rewrite);
}

// The planner has already added to its target list what RETURNING and a MERGE's actions read, which
// included the calls that their subplans were passed.
void list_what_actions_read(PlannerInfo* root) {
  const ::Query* query = root->parse;
  if (query->returningList == NIL && query->mergeActionList == NIL) return;
  List*& targets = root->processed_tlist;
  ListCell* cell;
  foreach (cell, targets) {
    TargetEntry* target = lfirst_node(TargetEntry, cell);
    if (target->resjunk && any_node(target->expr, is_score_or_snippet)) {
      target->expr = reinterpret_cast<Expr*>(makeBoolConst(false, true));
    }
  }
  auto* actions = reinterpret_cast<Node*>(list_make2(query->returningList, query->mergeActionList));
  foreach (cell, pull_var_clause(actions, PVC_INCLUDE_PLACEHOLDERS)) {
    auto* column = static_cast<Expr*>(lfirst(cell));
    if (IsA(column, Var) && castNode(Var, column)->varno == query->resultRelation) continue;
    if (tlist_member(column, targets) != nullptr) continue;
    const auto position = static_cast<AttrNumber>(list_length(targets) + 1);
    targets = lappend(targets, makeTargetEntry(column, position, nullptr, true));
  }
}

// As an INSERT's table, which no scan could compute a placeholder for.
bool is_of_an_unscanned_target(const ::Query* query, Relids tables) {
  return bms_is_member(query->resultRelation, tables) &&
         !bms_is_member(query->resultRelation, relids_in(query->jointree));
}

}  // namespace

// This needs no root of the outer level, which cannot always be told. That is one of the nearest
// `depth`, and is closed to new placeholders if it has come to planning its LATERAL subqueries.
Node* send_to_outer_level(PlannerInfo* root, FuncExpr* call) {
  auto* node = reinterpret_cast<Node*>(call);
  if (root == nullptr || root->parent_root == nullptr) return nullptr;
  const int depth = nearest_level_in(node);
  if (depth < 1 || !is_lent(node, depth)) return nullptr;
  const bool is_certain = believable_root(root, node)->parent_root != nullptr;
  bool may_be_open = false;
  PlannerInfo* outer = root->parent_root;
  for (int level = 1; level <= depth && outer != nullptr; ++level, outer = outer->parent_root) {
    if ((is_certain && level < depth) || outer->simple_rel_array != nullptr) continue;
    if (is_of_an_unscanned_target(outer->parse, tables_in(node, depth))) continue;
    note_written_conditions(outer);
    may_be_open = true;
  }
  return may_be_open ? reinterpret_cast<Node*>(make_envelope(root, call, depth)) : nullptr;
}

void rewrite_lent_calls(PlannerInfo* root) {
  if (!root->hasLateralRTEs && !root->parse->hasSubLinks) return;
  if (std::exchange(notes_on(root)->has_rewritten_lent_calls, true)) return;
  rewrite_around_subplans(root);
  list_what_actions_read(root);
  rewrite_in_lateral_subqueries(root);
}

}  // namespace winnow

#include "planner/late_binding.hpp"

#include "am/pg/node_search.hpp"
#include "planner/binding/binding.hpp"
#include "planner/score/lent_calls.hpp"
#include "planner/score/level_notes.hpp"
#include "planner/score/rewrite.hpp"
#include "planner/snippet/rewrite.hpp"

extern "C" {
#include "optimizer/plancat.h"
}

namespace winnow {
namespace {

get_relation_info_hook_type next_relation_info_hook = nullptr;

bool is_unbound(Node* node) {
  WrittenSearch written;
  return match_written_search(node, &written) || is_snippet_of_a_query(node) ||
         is_score_of_a_query(node);
}

bool has_unbound_call(PlannerInfo* root) {
  return any_node_in_query(root->parse, is_unbound) || any_node(root->append_rel_list, is_unbound);
}

void bind_node(PlannerInfo* root, Node* node) {
  const auto replace_by = [node](const FuncExpr* bound) {
    if (bound != nullptr) *castNode(FuncExpr, node) = *bound;
  };
  if (is_snippet_of_a_query(node)) {
    replace_by(bind_snippet_of_a_query(root, castNode(FuncExpr, node)));
  } else if (is_score_of_a_query(node)) {
    replace_by(bind_score_of_a_query(root, castNode(FuncExpr, node)));
  } else {
    bind_search_in_place(root, node);
  }
}

// The planner matches its copies of an expression by equal(), so all of them must be bound alike.
void bind_all(PlannerInfo* root) {
  const auto bind = [root](Node* node) {
    bind_node(root, node);
    return false;
  };
  const auto bind_clauses = [&](const List* restrictions) {
    ListCell* cell;
    foreach (cell, restrictions) any_node(lfirst_node(RestrictInfo, cell)->clause, bind);
  };
  any_node_in_query(root->parse, bind);
  any_node(root->processed_tlist, bind);
  any_node(root->append_rel_list, bind);
  any_node(root->placeholder_list, bind);
  ListCell* cell;
  foreach (cell, root->eq_classes) {
    const EquivalenceClass* equivalence = lfirst_node(EquivalenceClass, cell);
    ListCell* member;
    foreach (member, equivalence->ec_members) {
      any_node(lfirst_node(EquivalenceMember, member)->em_expr, bind);
    }
    bind_clauses(equivalence->ec_sources);
    bind_clauses(WINNOW_DERIVED_CLAUSES(equivalence));
  }
  foreach (cell, root->join_info_list) {
    any_node(lfirst_node(SpecialJoinInfo, cell)->semi_rhs_exprs, bind);
  }
  foreach (cell, root->join_rel_list) {
    any_node(lfirst_node(RelOptInfo, cell)->reltarget->exprs, bind);
  }
  for (int i = 1; i < root->simple_rel_array_size; ++i) {
    const RelOptInfo* relation = root->simple_rel_array[i];
    if (relation == nullptr) continue;
    any_node(relation->reltarget->exprs, bind);
    bind_clauses(relation->baserestrictinfo);
    bind_clauses(relation->joininfo);
  }
}

// This runs when the conditions are simplified but not yet handed out to the tables.
void on_relation_info(PlannerInfo* root, Oid table, bool is_parent, RelOptInfo* relation) {
  if (next_relation_info_hook != nullptr) next_relation_info_hook(root, table, is_parent, relation);
  if (relation->reloptkind != RELOPT_BASEREL) return;
  rewrite_lent_calls(root);
  if (!has_unbound_call(root)) return;
  any_node(root->parse->jointree, [root](Node* node) {
    if (IsA(node, FromExpr)) merge_array_searches(root, &castNode(FromExpr, node)->quals);
    if (IsA(node, JoinExpr)) merge_array_searches(root, &castNode(JoinExpr, node)->quals);
    return false;
  });
  bind_all(root);
}

// No support function hears of `op ANY(array)` before the subquery that gives its words is planned.
// The condition that holds both is replaced only afterwards.
void note_conditions_around(const PlannerInfo* subquery) {
  PlannerInfo* outer = subquery->parent_root;
  if (outer == nullptr || outer->simple_rel_array != nullptr) return;
  if (any_node(outer->parse->jointree, is_unbound)) note_written_conditions(outer);
}

}  // namespace

// Until the relations are set up, parts of the query may not be simplified.
void bind_when_costed(const SupportRequestCost* request) {
  PlannerInfo* root = request->root;
  if (root == nullptr || root->simple_rel_array == nullptr) return;
  if (request->node != nullptr) {
    bind_node(root, request->node);
    if (is_unbound(request->node)) return;
  }
  bind_all(root);
}

// LIMIT and VALUES are not costed, nor are an INSERT's RETURNING, ON CONFLICT and policies. The
// outer side of a hashed EXISTS is costed without a root, and a join's copy of a placeholder that
// only a LATERAL subquery reads before the join can be found.
void bind_uncosted_calls(PlannerInfo* root) {
  note_conditions_around(root);
  if (root->hasAlternativeSubPlans || (root->hasLateralRTEs && root->placeholder_list != NIL) ||
      has_unbound_call(root)) {
    bind_all(root);
  }
}

void register_late_binding() {
  next_relation_info_hook = get_relation_info_hook;
  get_relation_info_hook = on_relation_info;
}

}  // namespace winnow

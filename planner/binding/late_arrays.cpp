#include "planner/binding/late_arrays.hpp"

#include "am/pg/node_search.hpp"
#include "planner/binding/bound_search.hpp"
#include "planner/binding/late.hpp"
#include "planner/binding/search.hpp"
#include "planner/binding/statement.hpp"
#include "planner/binding/traversal.hpp"

extern "C" {
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "optimizer/plancat.h"
}

namespace winnow {
namespace {

get_relation_info_hook_type next_relation_info_hook = nullptr;

// After the hook, only an inlined function can have brought one, and the plan depends on that.
bool has_unbound_search(PlannerInfo* root) {
  if (was_bound_by_the_hook() && root->glob->invalItems == NIL) return false;
  return any_node_in_query(root->parse, is_written_search) ||
         any_node(root->append_rel_list, is_written_search);
}

// Once the conditions are handed out, only a table's own can read more of its columns.
void bind(PlannerInfo* root, Node* node, bool can_read_more, bool null_is_false = false) {
  Level level = {.query = root->parse,
                 .statement = root->glob,
                 .root = root,
                 .has_fixed_columns = !can_read_more};
  ErrorContextCallback context = late_error_context();
  error_context_stack = &context;
  Node* bound = bind_search(node, &level, null_is_false);
  error_context_stack = context.previous;
  if (bound == nullptr) return;
  List* sides =
      IsA(bound, OpExpr) ? castNode(OpExpr, bound)->args : castNode(ScalarArrayOpExpr, bound)->args;
  lsecond(sides) = eval_const_expressions(root, as_node(lsecond(sides)));
  overwrite(node, bound);
}

// The planner matches its copies of an expression by equal(), so all of them must be bound alike.
void bind_all_copies(PlannerInfo* root, bool is_early = false) {
  const auto bind_each = [root](bool can_read_more) {
    return [=](Node* node) {
      bind(root, node, can_read_more);
      return false;
    };
  };
  List* places = list_make3(root->processed_tlist, root->append_rel_list, root->placeholder_list);
  List* clauses = NIL;
  for (const EquivalenceClass* equivalence : items_of<EquivalenceClass>(root->eq_classes)) {
    for (const EquivalenceMember* member : items_of<EquivalenceMember>(equivalence->ec_members)) {
      places = lappend(places, member->em_expr);
    }
    clauses = list_concat(list_concat(clauses, equivalence->ec_sources),
                          WINNOW_DERIVED_CLAUSES(equivalence));
  }
  for (const SpecialJoinInfo* join : items_of<SpecialJoinInfo>(root->join_info_list)) {
    places = lappend(places, join->semi_rhs_exprs);
  }
  List* relations = list_copy(root->join_rel_list);
  for (RelOptInfo* each : std::span(root->simple_rel_array, root->simple_rel_array_size)) {
    if (each != nullptr) relations = lappend(relations, each);
  }
  for (const RelOptInfo* relation : items_of<RelOptInfo>(relations)) {
    places = lappend(places, relation->reltarget->exprs);
    clauses = list_concat(clauses, relation->joininfo);
    for (const RestrictInfo* own : items_of<RestrictInfo>(relation->baserestrictinfo)) {
      any_node(own->clause, bind_each(relation->rtekind == RTE_RELATION));
    }
  }
  for (auto* clause : items_of<RestrictInfo>(clauses)) places = lappend(places, clause->clause);

  any_node_in_query(root->parse, bind_each(is_early));
  any_node(places, bind_each(is_early));
}

// Under nothing but AND and OR, it can become one search, which the index answers exactly.
void bind_in_conditions(PlannerInfo* root, Node* node) {
  check_stack_depth();
  bind(root, node, true, true);
  if (IsA(node, FromExpr) || IsA(node, JoinExpr) || IsA(node, List) || is_andclause(node) ||
      is_orclause(node)) {
    for_each_child(node, [root](Node* part) { bind_in_conditions(root, part); });
  }
}

// This runs when the conditions are simplified but not yet handed out to the tables.
void on_relation_info(PlannerInfo* root, Oid table, bool is_parent, RelOptInfo* relation) {
  if (next_relation_info_hook != nullptr) next_relation_info_hook(root, table, is_parent, relation);
  if (relation->reloptkind != RELOPT_BASEREL || !has_unbound_search(root)) return;
  bind_in_conditions(root, as_node(root->parse->jointree));
  bind_all_copies(root, true);
}

}  // namespace

void bind_costed_search(PlannerInfo* root, Node* search) {
  if (search != nullptr && !is_written_search(search)) return;
  bind_all_copies(root);
  if (search != nullptr) bind(root, search, false);
}

// LIMIT and VALUES are not costed, nor are an INSERT's RETURNING, ON CONFLICT and policies.
void bind_uncosted_searches(PlannerInfo* root) {
  if (has_unbound_search(root)) bind_all_copies(root);
}

void register_late_binding() {
  next_relation_info_hook = std::exchange(get_relation_info_hook, on_relation_info);
}

}  // namespace winnow

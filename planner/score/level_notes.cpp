#include "planner/score/level_notes.hpp"

#include <map>

#include "am/pg/context_local.hpp"
#include "am/pg/node_rewrite.hpp"
#include "planner/score/join_tree.hpp"

extern "C" {
#include "nodes/makefuncs.h"
#include "optimizer/placeholder.h"
#include "rewrite/rewriteManip.h"
}

namespace winnow {
namespace {

struct StatementNotes {
  List* levels;
  Bitmapset* envelopes;  // by placeholder id
};

StatementNotes* notes_on_statement(const PlannerInfo* root) {
  using Statements = std::map<const PlannerGlobal*, StatementNotes>;
  return pg_entry([root] { return &context_local<Statements>(root->planner_cxt)[root->glob]; });
}

// The planner replaces a condition rather than change it, except that it adds to a list.
Node* copy_join_tree(PlannerInfo* root, Node* tree) {
  const auto kept = [root](Node* condition) {
    if (condition == nullptr || !IsA(condition, List)) return in_table_columns(root, condition);
    return reinterpret_cast<Node*>(list_copy(castNode(List, condition)));
  };
  return rewrite_nodes(tree, [&](Node* node) -> Node* {
    if (IsA(node, FromExpr)) {
      const FromExpr* from = castNode(FromExpr, node);
      Node* parts = copy_join_tree(root, reinterpret_cast<Node*>(from->fromlist));
      return reinterpret_cast<Node*>(makeFromExpr(castNode(List, parts), kept(from->quals)));
    }
    if (!IsA(node, JoinExpr)) return nullptr;
    JoinExpr* join = makeNode(JoinExpr);
    *join = *castNode(JoinExpr, node);
    join->larg = copy_join_tree(root, join->larg);
    join->rarg = copy_join_tree(root, join->rarg);
    join->quals = kept(join->quals);
    return reinterpret_cast<Node*>(join);
  });
}

// To find a min or a max in an index, the planner plans a copy of the query one level further in.
// It does nothing else between listing the aggregates and setting up the relations.
FromExpr* conditions_of_original(const PlannerInfo* root) {
  PlannerInfo* original = root->parent_root;
  if (original == nullptr || original->agginfos == NIL || original->simple_rel_array != nullptr) {
    return nullptr;
  }
  auto* written = static_cast<Node*>(copyObjectImpl(notes_on(original)->written));
  if (written != nullptr) IncrementVarSublevelsUp(written, 1, 1);
  return castNode(FromExpr, written);
}

}  // namespace

// Reducing an outer join gives a root a new query, so that is read afresh each time.
LevelNotes* notes_on(PlannerInfo* root) {
  StatementNotes* statement = notes_on_statement(root);
  ListCell* cell;
  foreach (cell, statement->levels) {
    auto* notes = static_cast<LevelNotes*>(lfirst(cell));
    if (notes->root->parse == root->parse) return notes;
  }
  auto* notes = static_cast<LevelNotes*>(palloc0(sizeof(LevelNotes)));
  notes->root = root;
  notes->written = conditions_of_original(root);
  statement->levels = lappend(statement->levels, notes);
  return notes;
}

// Before that the planner simplifies only its WITH queries and the functions in its FROM. One of
// those that reads a column of the level is LATERAL, and the flag is set afterwards.
bool has_merged_its_subqueries(const PlannerInfo* root) {
  if (list_length(root->cte_plan_ids) < list_length(root->parse->cteList)) return false;
  if (root->hasLateralRTEs) return true;
  ListCell* cell;
  foreach (cell, root->parse->rtable) {
    if (lfirst_node(RangeTblEntry, cell)->lateral) return false;
  }
  return true;
}

void note_written_conditions(PlannerInfo* root) {
  if (root->parse == nullptr || root->parse->jointree == nullptr ||
      root->simple_rel_array != nullptr) {
    return;
  }
  LevelNotes* notes = notes_on(root);
  if (notes->written != nullptr || !has_merged_its_subqueries(root)) return;
  notes->written =
      castNode(FromExpr, copy_join_tree(root, reinterpret_cast<Node*>(root->parse->jointree)));
}

// A support function is shown a call that is on the stack.
PlaceHolderVar* make_envelope(PlannerInfo* root, const FuncExpr* call, int levels_up) {
  PlaceHolderVar* envelope = make_placeholder_expr(root, static_cast<Expr*>(copyObjectImpl(call)),
                                                   tables_in(call->args, levels_up));
  envelope->phlevelsup = levels_up;
  StatementNotes* statement = notes_on_statement(root);
  statement->envelopes = bms_add_member(statement->envelopes, static_cast<int>(envelope->phid));
  return envelope;
}

bool is_envelope(const PlannerInfo* root, Node* node) {
  return IsA(node, PlaceHolderVar) &&
         bms_is_member(static_cast<int>(castNode(PlaceHolderVar, node)->phid),
                       notes_on_statement(root)->envelopes);
}

}  // namespace winnow

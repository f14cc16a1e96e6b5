#include "planner/score/join_tree.hpp"

#include "am/pg/node_search.hpp"

extern "C" {
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "optimizer/prep.h"
}

namespace winnow {

Relids relids_in(void* tree) { return WINNOW_JOINTREE_RELIDS(static_cast<Node*>(tree)); }

Node* condition_of(Node* node) {
  if (IsA(node, FromExpr)) return castNode(FromExpr, node)->quals;
  return IsA(node, JoinExpr) ? castNode(JoinExpr, node)->quals : nullptr;
}

Relids relids_under(Node* node) {
  Relids relids = relids_in(node);
  return IsA(node, JoinExpr) ? bms_del_member(relids, castNode(JoinExpr, node)->rtindex) : relids;
}

// A LEFT JOIN that is reduced to an anti-join keeps its entry in the range table.
bool is_pulled_up_sublink(const JoinExpr* join) {
  return join->jointype != JOIN_INNER && join->rtindex == 0;
}

List* outer_joins_in(FromExpr* tree) {
  List* joins = NIL;
  any_node(tree, [&](Node* node) {
    if (!IsA(node, JoinExpr)) return false;
    const JoinExpr* join = castNode(JoinExpr, node);
    if (join->jointype != JOIN_INNER && !is_pulled_up_sublink(join)) joins = lappend(joins, node);
    return false;
  });
  return joins;
}

Relids nullable_side(const JoinExpr* join) {
  if (join->jointype == JOIN_FULL) return bms_union(relids_in(join->larg), relids_in(join->rarg));
  return relids_in(join->jointype == JOIN_RIGHT ? join->larg : join->rarg);
}

Relids relids_before(Node* tree, int varno) {
  check_stack_depth();
  if (IsA(tree, JoinExpr)) {
    const JoinExpr* join = castNode(JoinExpr, tree);
    if (bms_is_member(varno, relids_in(join->larg))) return relids_before(join->larg, varno);
    const bool reads_left = join->jointype != JOIN_FULL && join->jointype != JOIN_RIGHT;
    return bms_join(reads_left ? relids_in(join->larg) : nullptr, relids_before(join->rarg, varno));
  }
  Relids before = nullptr;
  ListCell* cell;
  foreach (cell, IsA(tree, FromExpr) ? castNode(FromExpr, tree)->fromlist : NIL) {
    Relids item = relids_in(lfirst(cell));
    if (bms_is_member(varno, item)) {
      return bms_join(before, relids_before(static_cast<Node*>(lfirst(cell)), varno));
    }
    before = bms_join(before, item);
  }
  return before;
}

// The planner has done so for an expression whose subqueries it has planned, and would not again.
Node* in_table_columns(PlannerInfo* root, Node* expression) {
  if (list_length(root->parse->rtable) == 1 ||
      any_node(expression, [](Node* node) { return IsA(node, SubPlan); })) {
    return expression;
  }
  return WINNOW_FLATTEN_JOIN_ALIASES(root, WINNOW_FLATTEN_GROUPING(root, expression));
}

Node* first_column(Node* expression) {
  return static_cast<Node*>(linitial(pull_vars_of_level(expression, 0)));
}

Relids tables_in(void* expression, int levels_up) {
  Relids tables = nullptr;
  ListCell* cell;
  foreach (cell, pull_vars_of_level(static_cast<Node*>(expression), levels_up)) {
    tables = IsA(lfirst(cell), Var)
                 ? bms_add_member(tables, lfirst_node(Var, cell)->varno)
                 : bms_add_members(tables, lfirst_node(PlaceHolderVar, cell)->phrels);
  }
  return tables;
}

}  // namespace winnow

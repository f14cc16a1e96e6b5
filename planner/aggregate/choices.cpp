#include "planner/aggregate/choices.hpp"

#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "am/pg/node_rewrite.hpp"
#include "planner/aggregate/key_translation.hpp"

extern "C" {
#include "catalog/pg_type_d.h"
#include "miscadmin.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
}

namespace winnow {
namespace {

// The parts of an expression that are evaluated whenever it is.
List* certain_parts(Node* node) {
  switch (nodeTag(node)) {
    case T_FuncExpr:
      return castNode(FuncExpr, node)->args;
    case T_OpExpr:
    case T_NullIfExpr:
      return reinterpret_cast<OpExpr*>(node)->args;
    case T_RelabelType:
      return lappend(NIL, castNode(RelabelType, node)->arg);
    case T_CoalesceExpr:
      return lappend(NIL, linitial(castNode(CoalesceExpr, node)->args));
    default:
      return NIL;
  }
}

Node* find_choice(const UsableIndex& index, Node* node) {
  check_stack_depth();
  if (!contain_var_clause(node) || scalar_column(index, node) != nullptr) return nullptr;
  if (IsA(node, CaseExpr) || exprType(node) == BOOLOID) return node;
  for (Node* part : items_of<Node>(certain_parts(node))) {
    if (Node* choice = find_choice(index, part)) return choice;
  }
  return nullptr;
}

// That of CASE state WHEN 'open' is state = 'open'. Other nodes have CaseTestExprs of their own.
Node* condition_of(const CaseExpr* arms, const CaseWhen* arm) {
  if (arms->arg == nullptr) return as_node(arm->expr);
  return rewrite_nodes(arm->expr, [&](Node* node) -> Node* {
    if (IsA(node, CaseExpr) || IsA(node, ArrayCoerceExpr)) return node;
    return IsA(node, CaseTestExpr) ? as_node(arms->arg) : nullptr;
  });
}

}  // namespace

List* split_choice(const UsableIndex& index, Node* argument) {
  Node* const choice = find_choice(index, argument);
  if (choice == nullptr || contain_volatile_functions(argument)) return NIL;

  List* arms = NIL;
  List* not_before = NIL;
  const auto add = [&](Node* condition, void* outcome) {
    Node* value = rewrite_nodes(
        argument, [&](Node* node) { return node == choice ? as_node(outcome) : nullptr; });
    const bool is_null = IsA(outcome, Const) && castNode(Const, outcome)->constisnull &&
                         !contain_nonstrict_functions(value);
    List* own = make_ands_implicit(as_expr(condition));
    List* conditions = list_concat_copy(not_before, own);
    arms = append_copy(
        arms, Arm{conditions, IsA(choice, CaseExpr) || arms == NIL ? own : NIL, value, is_null});
    if (condition != nullptr)
      not_before = lappend(not_before, make_boolean_test(condition, IS_NOT_TRUE));
  };
  if (IsA(choice, CaseExpr)) {
    const CaseExpr* cases = castNode(CaseExpr, choice);
    for (const CaseWhen* arm : items_of<CaseWhen>(cases->args)) {
      add(condition_of(cases, arm), arm->result);
    }
    add(nullptr, cases->defresult);
  } else {
    add(choice, makeBoolConst(true, false));
    add(as_node(make_notclause(as_expr(choice))), makeBoolConst(false, false));
    add(nullptr, makeBoolConst(false, true));
  }
  return arms;
}

}  // namespace winnow

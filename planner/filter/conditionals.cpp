#include "planner/filter/conditionals.hpp"

#include "am/pg/expressions.hpp"

extern "C" {
#include "access/transam.h"
#include "catalog/pg_operator_d.h"
#include "nodes/makefuncs.h"
}

namespace winnow {
namespace {

// Each arm nests the filter more deeply.
constexpr int kMostArms = 16;

Expr* junction(BoolExprType type, void* first, void* second) {
  return makeBoolExpr(type, lappend(lappend(NIL, first), second), -1);
}

// If `guard` is NULL, so is the result, unless both arms are false.
Expr* choice(Expr* guard, Expr* if_true, Expr* if_false) {
  return junction(OR_EXPR, junction(AND_EXPR, guard, if_true),
                  junction(AND_EXPR, make_notclause(guard), if_false));
}

// CASE WHEN $1 THEN price < $2 ELSE true END
Expr* rewrite_case(const LeafMatcher& matcher, const CaseExpr* arms) {
  if (arms->arg != nullptr || list_length(arms->args) > kMostArms) return nullptr;
  Expr* rest = arms->defresult;
  for (int i = list_length(arms->args) - 1; i >= 0; --i) {
    const CaseWhen* arm = list_nth_node(CaseWhen, arms->args, i);
    if (!matcher.is_value(as_node(arm->expr))) return nullptr;
    rest = choice(as_expr(make_boolean_test(arm->expr, IS_TRUE)), arm->result, rest);
  }
  return rest;
}

// coalesce(price < $1, true)
Expr* rewrite_default_truth(const List* members) {
  if (list_length(members) != 2 || !IsA(lsecond(members), Const)) return nullptr;
  const Const* truth = lsecond_node(Const, members);
  if (truth->constisnull) return nullptr;
  return as_expr(make_boolean_test(linitial(members),
                                   DatumGetBool(truth->constvalue) ? IS_NOT_FALSE : IS_TRUE));
}

OpExpr* with_operand(const OpExpr* comparison, int side, void* operand) {
  OpExpr* copy = makeNode(OpExpr);
  *copy = *comparison;
  copy->args = list_copy(comparison->args);
  lfirst(list_nth_cell(copy->args, side)) = operand;
  return copy;
}

// brand = coalesce($1, brand), or coalesce(price, 0) < $1. Where $1 is NULL, the planner has left
// coalesce(brand).
Expr* rewrite_operand(const LeafMatcher& matcher, const OpExpr* comparison, int side) {
  Node* const operand = strip_relabeling(as_node(list_nth(comparison->args, side)));
  if (!IsA(operand, CoalesceExpr)) return nullptr;
  const List* members = castNode(CoalesceExpr, operand)->args;
  Node* first = as_node(linitial(members));
  OpExpr* with_first = with_operand(comparison, side, first);
  if (list_length(members) == 1) return &with_first->xpr;
  if (list_length(members) > 2) return nullptr;

  // Only some rows reach what follows a column, so that must not be able to fail.
  const Node* second = strip_relabeling(as_node(lsecond(members)));
  if (!matcher.is_value(first) && !IsA(second, Const) && !IsA(second, Param)) return nullptr;
  if (!matcher.match_operator(comparison->opno, comparison->inputcollid,
                              as_node(linitial(with_first->args)),
                              as_node(lsecond(with_first->args)))) {
    return nullptr;
  }
  return choice(as_expr(make_null_test(first, IS_NOT_NULL)), &with_first->xpr,
                &with_operand(comparison, side, lsecond(members))->xpr);
}

// (body ||| $1) = $2, from an ORM that knows a search only as a function with a result. Other
// conditions are left alone, since each level of nesting would double them. NOT makes <> of =.
Expr* rewrite_wanted_truth(const LeafMatcher& matcher, const OpExpr* equality) {
  Expr* search = as_expr(linitial(equality->args));
  Expr* truth = as_expr(lsecond(equality->args));
  const bool is_equal = equality->opno == BooleanEqualOperator;
  if ((!is_equal && equality->opno != BooleanNotEqualOperator) || !IsA(search, OpExpr) ||
      castNode(OpExpr, search)->opno < FirstNormalObjectId || !matcher.is_value(as_node(truth))) {
    return nullptr;
  }
  return choice(is_equal ? truth : make_notclause(truth), search, make_notclause(search));
}

Expr* rewrite_comparison(const LeafMatcher& matcher, const OpExpr* comparison) {
  if (list_length(comparison->args) != 2) return nullptr;
  if (const std::optional<bool> holds = matcher.match_self_comparison(comparison)) {
    void* column = linitial(comparison->args);
    Node* unknown = makeBoolConst(false, true);
    return *holds ? junction(OR_EXPR, as_expr(make_null_test(column, IS_NOT_NULL)), unknown)
                  : junction(AND_EXPR, as_expr(make_null_test(column, IS_NULL)), unknown);
  }
  for (const int side : {0, 1}) {
    if (Expr* rewritten = rewrite_operand(matcher, comparison, side)) return rewritten;
  }
  return rewrite_wanted_truth(matcher, comparison);
}

}  // namespace

Expr* without_conditional(const LeafMatcher& matcher, Node* condition) {
  switch (nodeTag(condition)) {
    case T_CaseExpr:
      return rewrite_case(matcher, castNode(CaseExpr, condition));
    case T_CoalesceExpr: {
      const List* members = castNode(CoalesceExpr, condition)->args;
      return list_length(members) == 1 ? as_expr(linitial(members))
                                       : rewrite_default_truth(members);
    }
    case T_OpExpr:
      return rewrite_comparison(matcher, castNode(OpExpr, condition));
    default:
      return nullptr;
  }
}

}  // namespace winnow

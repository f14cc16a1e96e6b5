#include "planner/aggregate/dropped_rows.hpp"

#include <algorithm>

#include "am/pg/data_errors.hpp"
#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "am/pg/node_search.hpp"
#include "am/values/conversion.hpp"
#include "executor/filter/filter_template.hpp"

extern "C" {
#include "catalog/pg_type_d.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"
}

namespace winnow {
namespace {

// For an expression without parameters.
bool fails_now(Node* value) {
  if (!only_computes(value, nullptr)) return true;
  const auto evaluate = [&] {
    pg_call([&] { evaluate_expr(as_expr(value), exprType(value), -1, InvalidOid); });
  };
  return !pg_entry([&] { return succeeds(evaluate, [] { return true; }); });
}

// Such as now() - interval '1 day', which fails in every run of a plan or in none.
bool reads_only_the_clock(Node* value) {
  return !any_node(value, [](Node* node) {
    if (IsA(node, Const) || IsA(node, List)) return false;
    if (!IsA(node, FuncExpr) && !IsA(node, OpExpr) && !IsA(node, SQLValueFunction)) return true;
    const Oid type = exprType(node);
    return type != DATEOID && type != TIMESTAMPOID && type != TIMESTAMPTZOID;
  });
}

bool is_result_of_subquery(const PlannerInfo* root, const Param* parameter) {
  return parameter->paramkind == PARAM_EXEC &&
         std::ranges::any_of(items_of<SubPlan>(root->init_plans), [&](const SubPlan* subquery) {
           return list_member_int(subquery->setParam, parameter->paramid);
         });
}

// A leakproof function raises no error that depends on its arguments.
bool is_leaky(Oid function, void* /*context*/) { return !get_func_leakproof(function); }

bool may_fail(const PlannerInfo* root, Node* value) {
  switch (nodeTag(value)) {
    case T_Const:
      return false;
    case T_Param:
      return is_result_of_subquery(root, castNode(Param, value));
    case T_ArrayExpr:
      if (castNode(ArrayExpr, value)->multidims) return true;
      break;
    case T_FuncExpr:
    case T_OpExpr:
    case T_DistinctExpr:
    case T_ScalarArrayOpExpr:
    case T_SQLValueFunction:
      if (reads_only_the_clock(value)) return fails_now(value);
      if (check_functions_in_node(value, is_leaky, nullptr)) return true;
      break;
    case T_List:
    case T_BoolExpr:
    case T_CoalesceExpr:
    case T_NullTest:
    case T_RelabelType:
      break;
    default:
      return true;
  }
  bool fails = false;
  for_each_child(value, [&](Node* child) { fails = fails || may_fail(root, child); });
  return fails;
}

// Whether a unit or a time zone may be unknown. Takes the function's own from `arguments`.
bool may_reject(const ConversionFunction& function, std::span<Node*>* arguments) {
  if (function.arity == 1) return false;
  Oid* types = nullptr;
  int count = 0;
  const Oid result = get_func_signature(function.oid, &types, &count);
  List* given = NIL;
  for (int i = 0; i < count; ++i) {
    Node* argument = i == function.input ? make_constant(types[i], 0) : arguments->front();
    if (!IsA(argument, Const)) return true;
    if (i != function.input) *arguments = arguments->subspan(1);
    given = lappend(given, argument);
  }
  return fails_now(make_call(function.oid, result, given));
}

// The words of a search are always checked.
bool may_fail(const PlannerInfo* root, const TemplateLeaf& leaf, const List* all_values) {
  if (leaf.is_search() || leaf.kind == TemplateLeaf::Kind::IsNull) return false;
  const std::span values = items_of(leaf.values_among(all_values));
  std::span<Node*> arguments = values.subspan(1);
  return may_fail(root, values.front()) ||
         std::ranges::any_of(std::span(leaf.conversions).first(leaf.conversion_count),
                             [&](Oid function) {
                               return may_reject(*ConversionFunction::find(function), &arguments);
                             });
}

}  // namespace

bool may_fail_for_a_row(const PlannerInfo* root, const AggregatePlan& plan) {
  bool fails =
      std::ranges::any_of(plan.tests, [](const TestSpec& test) { return test.filter != 0; });
  for (const AggregateSpec& aggregate : plan.aggregates) {
    for (const ExpressionId id : {aggregate.argument.expression, aggregate.limit}) {
      fails |= id != kNoExpression && may_fail(root, as_node(list_nth(plan.expressions, id)));
    }
  }
  for (int i = 1; i < list_length(plan.filters); ++i) {
    const auto* values = static_cast<List*>(list_nth(plan.filter_values, i));
    for_each_leaf(static_cast<List*>(list_nth(plan.filters, i)),
                  [&](const TemplateLeaf& leaf) { fails |= may_fail(root, leaf, values); });
  }
  return fails;
}

}  // namespace winnow

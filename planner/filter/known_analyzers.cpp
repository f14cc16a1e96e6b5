#include "planner/filter/known_analyzers.hpp"

#include "am/analysis/search_catalog.hpp"
#include "am/pg/expressions.hpp"
#include "am/pg/node_rewrite.hpp"
#include "am/pg/node_search.hpp"

extern "C" {
#include "catalog/pg_type.h"
#include "optimizer/optimizer.h"
#include "optimizer/restrictinfo.h"
}

namespace winnow {
namespace {

bool is_bound_by_row(Node* node) {
  if (!IsA(node, FuncExpr) || list_length(castNode(FuncExpr, node)->args) != 3 ||
      castNode(FuncExpr, node)->funcid < FirstNormalObjectId) {
    return false;
  }
  const FuncExpr* call = castNode(FuncExpr, node);
  const SearchCatalog* catalog = search_catalog();
  return catalog != nullptr && !IsA(lthird(call->args), Const) &&
         (call->funcid == catalog->bind_function || call->funcid == catalog->bind_each_function);
}

// The last argument of winnow.bind has a CASE on tableoid, or on the indexes' predicates.
Node* settle_choice(PlannerInfo* root, const RelOptInfo* table, Node* choice) {
  List* conditions = extract_actual_clauses(table->baserestrictinfo, false);
  return rewrite_nodes(choice, [&](Node* node) -> Node* {
    if (IsA(node, Var) && castNode(Var, node)->varattno == TableOidAttributeNumber &&
        castNode(Var, node)->varno == static_cast<int>(table->relid)) {
      return make_constant(OIDOID, ObjectIdGetDatum(root->simple_rte_array[table->relid]->relid));
    }
    if (!IsA(node, CaseWhen)) return nullptr;
    auto* arm = static_cast<CaseWhen*>(copyObjectImpl(node));
    List* test = make_ands_implicit(arm->expr);
    if (predicate_implied_by(test, conditions, false)) {
      arm->expr = as_expr(makeBoolConst(true, false));
    } else if (predicate_refuted_by(test, conditions, true)) {
      arm->expr = as_expr(makeBoolConst(false, false));
    }
    arm->expr = as_expr(settle_choice(root, table, as_node(arm->expr)));
    arm->result = as_expr(settle_choice(root, table, as_node(arm->result)));
    return as_node(arm);
  });
}

// Null if it still depends on the row.
Node* settle_operand(PlannerInfo* root, const RelOptInfo* table, Node* operand) {
  if (!is_bound_by_row(operand)) return nullptr;
  auto* call = static_cast<FuncExpr*>(copyObjectImpl(operand));
  lthird(call->args) = settle_choice(root, table, as_node(lthird(call->args)));
  Node* settled = eval_const_expressions(root, as_node(call));
  return is_bound_by_row(settled) ? nullptr : settled;
}

// A RestrictInfo remembers what it has learnt of its clause, as do those inside an OR.
void refresh(PlannerInfo* root, Node* node) {
  if (IsA(node, BoolExpr)) {
    ListCell* cell;
    foreach (cell, castNode(BoolExpr, node)->args) refresh(root, as_node(lfirst(cell)));
  }
  if (!IsA(node, RestrictInfo)) return;
  RestrictInfo* condition = castNode(RestrictInfo, node);
  condition->norm_selec = condition->outer_selec = condition->eval_cost.startup = -1;
  if (is_opclause(condition->clause) && get_rightop(condition->clause) != nullptr) {
    condition->right_relids = pull_varnos(root, get_rightop(condition->clause));
  }
  if (condition->orclause != nullptr) refresh(root, as_node(condition->orclause));
}

}  // namespace

bool settle_analyzers(PlannerInfo* root, RelOptInfo* table) {
  bool has_changed = false;
  ListCell* cell;
  foreach (cell, table->baserestrictinfo) {
    RestrictInfo* condition = lfirst_node(RestrictInfo, cell);
    bool is_settled = false;
    any_node(condition->clause, [&](Node* node) {
      List* sides = IsA(node, OpExpr)              ? castNode(OpExpr, node)->args
                    : IsA(node, ScalarArrayOpExpr) ? castNode(ScalarArrayOpExpr, node)->args
                                                   : NIL;
      Node* settled = sides == NIL ? nullptr : settle_operand(root, table, as_node(llast(sides)));
      if (settled != nullptr) llast(sides) = settled;
      is_settled |= settled != nullptr;
      return false;
    });
    if (is_settled) refresh(root, as_node(condition));
    has_changed |= is_settled;
  }
  return has_changed;
}

FuncExpr* with_settled_analyzers(PlannerInfo* root, const RelOptInfo* table, FuncExpr* score) {
  if (!any_node(score, is_bound_by_row)) return score;
  return castNode(FuncExpr, rewrite_nodes(score, [&](Node* node) {
                    return settle_operand(root, table, node);
                  }));
}

}  // namespace winnow

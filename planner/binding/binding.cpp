#include "planner/binding/binding.hpp"

#include "am/analysis/search_catalog.hpp"
#include "am/pg/node_search.hpp"
#include "planner/binding/query_operand.hpp"

extern "C" {
#include "access/transam.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/supportnodes.h"
#include "optimizer/optimizer.h"
#include "optimizer/plancat.h"
}

namespace winnow {
namespace {

get_relation_info_hook_type next_relation_info_hook = nullptr;

const SearchOperators& operators_for(Expr* left) {
  const SearchCatalog* catalog = search_catalog();
  const bool is_array = exprType(reinterpret_cast<Node*>(left)) == TEXTARRAYOID;
  return is_array ? catalog->columns : catalog->column;
}

// Looks for the OID among those of the written operators, or of their functions.
bool match_written(Oid oid, Oid OperatorOids::*kind, const List* arguments,
                   WrittenSearch* written) {
  const SearchCatalog* catalog = oid < FirstNormalObjectId ? nullptr : search_catalog();
  for (int i = 0; catalog != nullptr && i < kSearchOperatorCount; ++i) {
    if (oid != catalog->column.written[i].*kind && oid != catalog->columns.written[i].*kind)
      continue;
    *written = {.search = static_cast<SearchOperator>(i),
                .left = static_cast<Expr*>(linitial(arguments)),
                .words = static_cast<Expr*>(lsecond(arguments))};
    return true;
  }
  return false;
}

// An index is matched only by a clause of its own collation, although a search reads none.
Node* make_clause(OperatorOids callee, Expr* left, Expr* right) {
  const Oid collation = exprCollation(reinterpret_cast<Node*>(left));
  Expr* clause = make_opclause(callee.oid, BOOLOID, false, left, right, InvalidOid, collation);
  castNode(OpExpr, clause)->opfuncid = callee.function;
  return reinterpret_cast<Node*>(clause);
}

OperatorOids bound_operator(Expr* left, const QueryOperand& operand) {
  const SearchOperators& operators = operators_for(left);
  return operand.is_leakproof ? operators.bound : operators.bound_stable;
}

// Null if the analyzer cannot be told.
Node* bind_search(PlannerInfo* root, const WrittenSearch& written) {
  const QueryOperand operand = make_query_operand(root, written, BindAs::OneQuery);
  if (operand.expression == nullptr) return nullptr;
  return make_clause(bound_operator(written.left, operand), written.left, operand.expression);
}

// The planner simplifies the WHERE of an EXISTS with the root of the query around it, and later
// with its own. So a bound search is looked at again each time, and the last binding wins.
Node* simplify_search(PlannerInfo* root, const FuncExpr* call) {
  WrittenSearch written = {.left = static_cast<Expr*>(linitial(call->args))};
  if (match_written(call->funcid, &OperatorOids::function, call->args, &written)) {
    return bind_search(root, written);
  }
  if (!needs_rebinding(root, static_cast<Expr*>(lsecond(call->args)), &written)) return nullptr;
  if (Node* bound = bind_search(root, written)) return bound;
  return make_clause(operators_for(written.left).written[static_cast<size_t>(written.search)],
                     written.left, written.words);
}

bool match_array_search(Node* node, WrittenSearch* written) {
  if (!IsA(node, ScalarArrayOpExpr)) return false;
  const ScalarArrayOpExpr* search = castNode(ScalarArrayOpExpr, node);
  return match_written(search->opno, &OperatorOids::oid, search->args, written);
}

// Where NULL is as good as false, `op ANY(array)` is one search for any of the elements.
void merge_array_searches(PlannerInfo* root, Node** condition) {
  Node* node = *condition;
  if (node == nullptr) return;
  check_stack_depth();
  WrittenSearch written;
  if (IsA(node, List) || is_andclause(node) || is_orclause(node)) {
    ListCell* cell;
    foreach (cell, IsA(node, List) ? castNode(List, node) : castNode(BoolExpr, node)->args) {
      merge_array_searches(root, reinterpret_cast<Node**>(&lfirst(cell)));
    }
  } else if (match_array_search(node, &written) && castNode(ScalarArrayOpExpr, node)->useOr &&
             (written.search != SearchOperator::Built || names_no_analyzer(written.words))) {
    if (Node* bound = bind_search(root, written)) *condition = bound;
  }
}

// Binds any other `op ANY(array)` or `op ALL(array)` in place, since others point to it by now.
void bind_array_search(PlannerInfo* root, Node* node) {
  WrittenSearch written;
  if (!match_array_search(node, &written)) return;
  const QueryOperand operand = make_query_operand(root, written, BindAs::QueryPerElement);
  if (operand.expression == nullptr) return;
  const OperatorOids callee = bound_operator(written.left, operand);
  ScalarArrayOpExpr* search = castNode(ScalarArrayOpExpr, node);
  search->opno = callee.oid;
  search->opfuncid = callee.function;
  search->args = lappend(lappend(NIL, written.left), operand.expression);
}

void bind_array_searches_in(PlannerInfo* root, void* tree) {
  any_node(tree, [root](Node* node) {
    bind_array_search(root, node);
    return false;
  });
}

void bind_array_searches(PlannerInfo* root) {
  any_node_in_query(root->parse, [root](Node* node) {
    bind_array_search(root, node);
    return false;
  });
  bind_array_searches_in(root, root->processed_tlist);
  bind_array_searches_in(root, root->append_rel_list);
}

// No support function is asked to simplify `op ANY(array)`. This runs when the conditions are
// simplified but not yet handed out to the tables.
void on_relation_info(PlannerInfo* root, Oid table, bool is_parent, RelOptInfo* relation) {
  if (next_relation_info_hook != nullptr) next_relation_info_hook(root, table, is_parent, relation);
  WrittenSearch written;
  if (relation->reloptkind != RELOPT_BASEREL || !any_node_in_query(root->parse, [&](Node* node) {
        return match_array_search(node, &written);
      })) {
    return;
  }
  any_node(root->parse->jointree, [root](Node* node) {
    if (IsA(node, FromExpr)) merge_array_searches(root, &castNode(FromExpr, node)->quals);
    if (IsA(node, JoinExpr)) merge_array_searches(root, &castNode(JoinExpr, node)->quals);
    return false;
  });
  bind_array_searches(root);
}

// That hook misses a query level without a table, a branch of a UNION ALL, and the query that loads
// the library without opening a winnow index. All of them ask what the operator costs.
void bind_overlooked_searches(PlannerInfo* root) {
  if (root == nullptr || root->parse == nullptr || root->parse->jointree == nullptr) return;
  bind_array_searches(root);
  for (int i = 1; i < root->simple_rel_array_size; ++i) {
    const RelOptInfo* relation = root->simple_rel_array[i];
    if (relation == nullptr) continue;
    bind_array_searches_in(root, relation->reltarget->exprs);
    ListCell* cell;
    foreach (cell, list_concat_copy(relation->baserestrictinfo, relation->joininfo)) {
      bind_array_searches_in(root, lfirst_node(RestrictInfo, cell)->clause);
    }
  }
}

bool is_written_function(Oid function) {
  const SearchCatalog* catalog = search_catalog();
  for (const SearchOperators* operators : {&catalog->column, &catalog->columns}) {
    if (function == operators->bound.function) return false;
    if (function == operators->bound_stable.function) return false;
  }
  return true;
}

}  // namespace

Node* support_search_operator(Node* request) {
  if (search_catalog() == nullptr) return nullptr;
  if (IsA(request, SupportRequestSimplify)) {
    const SupportRequestSimplify* simplify = castNode(SupportRequestSimplify, request);
    return simplify_search(simplify->root, simplify->fcall);
  }
  if (IsA(request, SupportRequestCost)) {
    const SupportRequestCost* cost = castNode(SupportRequestCost, request);
    if (cost->node == nullptr && is_written_function(cost->funcid)) {
      bind_overlooked_searches(cost->root);
    }
  }
  return nullptr;
}

bool match_bound_search(Node* clause, BoundSearch* search) {
  if (!IsA(clause, OpExpr) || castNode(OpExpr, clause)->opno < FirstNormalObjectId) return false;
  const OpExpr* call = castNode(OpExpr, clause);
  const SearchCatalog* catalog = search_catalog();
  return catalog != nullptr && catalog->is_bound_operator(call->opno) &&
         describe_bound_search(static_cast<Expr*>(linitial(call->args)),
                               static_cast<Expr*>(lsecond(call->args)), search);
}

bool describe_bound_search(Expr* left, Expr* query, BoundSearch* search) {
  *search = {.left = left,
             .columns = searched_columns(left),
             .is_array = exprType(reinterpret_cast<Node*>(left)) == TEXTARRAYOID,
             .query = query};
  search->analyzers = operand_analyzers(query, &search->analyzers_are_final);
  return search->columns != NIL && list_length(search->columns) == list_length(search->analyzers);
}

Node* bind_condition(PlannerInfo* root, Node* condition) {
  condition = eval_const_expressions(root, condition);
  merge_array_searches(root, &condition);
  return condition;
}

Expr* bind_query(PlannerInfo* root, Expr* left, Expr* query) {
  return make_query_operand(root, {SearchOperator::Built, left, query}, BindAs::OneQuery)
      .expression;
}

void register_binding_hooks() {
  next_relation_info_hook = get_relation_info_hook;
  get_relation_info_hook = on_relation_info;
}

}  // namespace winnow

#include "planner/group/union_types.hpp"

#include <algorithm>

#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "am/pg/node_search.hpp"
#include "planner/aggregate/query_shape.hpp"
#include "planner/binding/bound_search.hpp"

extern "C" {
#include "parser/parse_coerce.h"
#include "parser/parsetree.h"
}

namespace winnow {
namespace {

bool searches(const RangeTblEntry* branch) {
  return branch->rtekind == RTE_SUBQUERY && any_node(branch->subquery->jointree, [](Node* node) {
           BoundSearch search{};
           return match_bound_search(node, &search);
         });
}

// Whether test(branch, operation) holds for each branch and each operation above it, from the
// innermost out, as its rows are cast.
template <class Test>
bool all_casts(const Query* query, Node* step, List* above, const Test& test) {
  if (IsA(step, RangeTblRef)) {
    const Query* branch = rt_fetch(castNode(RangeTblRef, step)->rtindex, query->rtable)->subquery;
    return std::ranges::all_of(items_of<SetOperationStmt>(above),
                               [&](const SetOperationStmt* to) { return test(branch, to); });
  }
  SetOperationStmt* operation = castNode(SetOperationStmt, step);
  above = lcons(operation, list_copy(above));
  return all_casts(query, operation->larg, above, test) &&
         all_casts(query, operation->rarg, above, test);
}

// A column that the branch sorts or groups by must keep its type.
bool can_cast(const Query* branch, const SetOperationStmt* to) {
  for (int i = 0; i < list_length(to->colTypes); ++i) {
    const TargetEntry* output = list_nth_node(TargetEntry, branch->targetList, i);
    if (exprType(as_node(output->expr)) != list_nth_oid(to->colTypes, i) &&
        (output->ressortgroupref != 0 || branch->setOperations != nullptr)) {
      return false;
    }
  }
  return true;
}

bool cast_outputs(const Query* branch, const SetOperationStmt* to) {
  for (int i = 0; i < list_length(to->colTypes); ++i) {
    Expr*& output = list_nth_node(TargetEntry, branch->targetList, i)->expr;
    Node* cast =
        coerce_to_common_type(nullptr, as_node(output), list_nth_oid(to->colTypes, i), "UNION");
    if (cast == as_node(output)) continue;
    output = as_expr(applyRelabelType(cast, exprType(cast), exprTypmod(cast),
                                      list_nth_oid(to->colCollations, i), COERCE_IMPLICIT_CAST, -1,
                                      false));
  }
  return true;
}

void take_types(Node* step, const SetOperationStmt* whole) {
  if (!IsA(step, SetOperationStmt)) return;
  SetOperationStmt* operation = castNode(SetOperationStmt, step);
  operation->colTypes = whole->colTypes;
  operation->colTypmods = whole->colTypmods;
  operation->colCollations = whole->colCollations;
  take_types(operation->larg, whole);
  take_types(operation->rarg, whole);
}

}  // namespace

void cast_inside_branches(::Query* query) {
  Node* whole = query->setOperations;
  if (whole == nullptr || !is_union_all(whole) ||
      std::ranges::none_of(items_of<RangeTblEntry>(query->rtable), searches) ||
      !all_casts(query, whole, NIL, can_cast)) {
    return;
  }
  all_casts(query, whole, NIL, cast_outputs);
  take_types(whole, castNode(SetOperationStmt, whole));
}

}  // namespace winnow

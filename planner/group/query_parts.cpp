#include "planner/group/query_parts.hpp"

#include "am/analysis/search_catalog.hpp"
#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "am/pg/node_rewrite.hpp"
#include "planner/binding/bound_search.hpp"

extern "C" {
#include "access/stratnum.h"
#include "access/transam.h"
#include "catalog/pg_opfamily.h"
#include "catalog/pg_type.h"
#include "optimizer/clauses.h"
#include "parser/parse_relation.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"
}

namespace winnow {

List* operands_of(void* condition, BoolExprType type) {
  if (condition == nullptr) return NIL;
  if (!IsA(condition, BoolExpr) || castNode(BoolExpr, condition)->boolop != type) {
    return list_make1(condition);
  }
  List* operands = NIL;
  for (Node* each : items_of(castNode(BoolExpr, condition)->args)) {
    operands = list_concat(operands, operands_of(each, type));
  }
  return operands;
}

bool is_score(Node* node) {
  return IsA(node, FuncExpr) &&
         castNode(FuncExpr, node)->funcid == search_catalog()->score_function;
}

bool may_fail(Node* condition) {
  return contain_leaked_vars(rewrite_nodes(condition, [](Node* node) -> Node* {
    const auto is_safe = [](const auto* test) {
      return test->opno < FirstUnpinnedObjectId && !may_fail(as_node(test->args));
    };
    BoundSearch search{};
    if (match_bound_search(node, &search) ||
        (IsA(node, OpExpr) && exprType(node) == BOOLOID && is_safe(castNode(OpExpr, node))) ||
        (IsA(node, ScalarArrayOpExpr) && is_safe(castNode(ScalarArrayOpExpr, node)))) {
      return makeBoolConst(true, false);
    }
    return nullptr;
  }));
}

bool is_plain_equality(const OpExpr* call, const Node* key) {
  const Oid left = exprType(as_node(linitial(call->args)));
  if (left != exprType(as_node(lsecond(call->args)))) {
    return list_member_oid(get_mergejoin_opfamilies(call->opno), INTEGER_BTREE_FAM_OID);
  }
  return call->opno == lookup_type_cache(exprType(key), TYPECACHE_EQ_OPR)->eq_opr &&
         (!OidIsValid(call->inputcollid) || get_collation_isdeterministic(call->inputcollid));
}

Node* equated_to(const Node* key, Node* condition) {
  if (!is_opclause(condition) || list_length(castNode(OpExpr, condition)->args) != 2)
    return nullptr;
  const std::span sides = items_of(castNode(OpExpr, condition)->args);
  for (const size_t side : {0, 1}) {
    if (equal(sides[side], key) && is_plain_equality(castNode(OpExpr, condition), key)) {
      return sides[1 - side];
    }
  }
  return nullptr;
}

Node* make_equality(Node* key, Node* other, Oid collation) {
  const Oid type = exprType(key);
  const Oid equals = type == exprType(other)
                         ? lookup_type_cache(type, TYPECACHE_EQ_OPR)->eq_opr
                         : get_opfamily_member(INTEGER_BTREE_FAM_OID, type, exprType(other),
                                               BTEqualStrategyNumber);
  return as_node(make_opclause(equals, BOOLOID, false, as_expr(copyObjectImpl(key)), as_expr(other),
                               InvalidOid, collation));
}

Node* ungrouped(const ::Query* query, Node* output) {
  if (!IsA(output, Var) || castNode(Var, output)->varlevelsup != 0) return output;
  [[maybe_unused]] RangeTblEntry* entry = rt_fetch(castNode(Var, output)->varno, query->rtable);
  List** keys = WINNOW_GROUPING_EXPRESSIONS(entry);
  if (keys == nullptr || *keys == NIL) return output;
  return as_node(list_nth(*keys, castNode(Var, output)->varattno - 1));
}

void drop_groups(::Query* query) {
  query->groupClause = NIL;
  for ([[maybe_unused]] RangeTblEntry* entry : items_of<RangeTblEntry>(query->rtable)) {
    List** keys = WINNOW_GROUPING_EXPRESSIONS(entry);
    if (keys != nullptr && std::exchange(*keys, NIL) != NIL) entry->rtekind = RTE_RESULT;
  }
}

Node* range_reference(int relid) {
  RangeTblRef* reference = makeNode(RangeTblRef);
  reference->rtindex = relid;
  return as_node(reference);
}

List* add_to_from(::Query* query, ::Query* subquery, const char* name) {
  ParseState* parser = make_parsestate(nullptr);
  parser->p_rtable = query->rtable;
  ParseNamespaceItem* item =
      addRangeTableEntryForSubquery(parser, subquery, makeAlias(name, NIL), false, true);
  query->rtable = parser->p_rtable;
  query->jointree->fromlist = lappend(query->jointree->fromlist, range_reference(item->p_rtindex));
  List* columns = NIL;
  for (TargetEntry* output : items_of<TargetEntry>(subquery->targetList)) {
    columns = lappend(columns, makeVarFromTargetEntry(item->p_rtindex, output));
  }
  return columns;
}

Node* make_sublink(::Query* query, SubLinkType type, ::Query* subquery) {
  SubLink* sublink = makeNode(SubLink);
  sublink->subLinkType = type;
  sublink->subselect = as_node(subquery);
  sublink->location = -1;
  query->hasSubLinks = true;
  return as_node(sublink);
}

}  // namespace winnow

#include "planner/aggregate/union_counts.hpp"

#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "planner/aggregate/query_shape.hpp"

extern "C" {
#include "catalog/pg_type_d.h"
#include "miscadmin.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"
}

namespace winnow {
namespace {

List* select_list(void* output) {
  return lappend(NIL, makeTargetEntry(as_expr(output), 1, pstrdup("count"), false));
}

// Declares that an item in FROM now has one column, of counts, and returns that.
Var* column_of_counts(::Query* query, int item) {
  RangeTblEntry* entry = rt_fetch(item, query->rtable);
  entry->eref = makeAlias(entry->eref->aliasname, lappend(NIL, makeString(pstrdup("count"))));
  if (entry->alias != nullptr) entry->alias = entry->eref;
  if (entry->rtekind == RTE_CTE) {
    entry->coltypes = lappend_oid(NIL, INT8OID);
    entry->coltypmods = lappend_int(NIL, -1);
    entry->colcollations = lappend_oid(NIL, InvalidOid);
  }
  return makeVar(item, 1, INT8OID, -1, InvalidOid, 0);
}

::Query* count_of(const RangeTblEntry* branch, const Aggref* count) {
  auto* rows = castNode(RangeTblEntry, copyObjectImpl(branch));
  IncrementVarSublevelsUp(as_node(rows->subquery), 1, 1);
  RangeTblRef* item = makeNode(RangeTblRef);
  item->rtindex = 1;
  ::Query* query = makeNode(Query);
  query->commandType = CMD_SELECT;
  query->canSetTag = query->hasAggs = true;
  query->rtable = lappend(NIL, rows);
  query->jointree = makeFromExpr(lappend(NIL, item), nullptr);
  query->targetList = select_list(copyObjectImpl(count));
  return query;
}

// Returns the first branch's column, which stands for the union's.
Var* count_branches(::Query* query, Node* step, const Aggref* count) {
  check_stack_depth();
  if (IsA(step, RangeTblRef)) {
    const int item = castNode(RangeTblRef, step)->rtindex;
    RangeTblEntry* branch = rt_fetch(item, query->rtable);
    branch->subquery = count_of(branch, count);
    return column_of_counts(query, item);
  }
  SetOperationStmt* operation = castNode(SetOperationStmt, step);
  operation->colTypes = lappend_oid(NIL, INT8OID);
  operation->colTypmods = lappend_int(NIL, -1);
  operation->colCollations = lappend_oid(NIL, InvalidOid);
  count_branches(query, operation->rarg, count);
  return count_branches(query, operation->larg, count);
}

// Has the query read its branches' counts in place of a union's rows, through any subqueries that
// pass them all on. Null, with nothing changed, if it reads anything else.
Var* read_counts(::Query* query, const Aggref* count) {
  check_stack_depth();
  const int item = only_item(query);
  if (item == 0 || has_condition(query)) return nullptr;
  ::Query* subquery = subquery_of(query, rt_fetch(item, query->rtable));
  if (subquery == nullptr || !returns_all_rows(subquery) || !only_projects(subquery) ||
      subquery->distinctClause != NIL) {
    return nullptr;
  }
  Node* const operation = subquery->setOperations;
  const bool is_union = operation != nullptr && is_union_all(operation);
  Var* counts =
      is_union ? count_branches(subquery, operation, count) : read_counts(subquery, count);
  if (counts == nullptr) return nullptr;
  subquery->targetList = select_list(counts);
  subquery->sortClause = NIL;
  return column_of_counts(query, item);
}

}  // namespace

void count_each_branch(::Query* query) {
  Aggref* const call = only_count(query);
  Var* const counts = call != nullptr && may_use_index(query) ? read_counts(query, call) : nullptr;
  if (counts == nullptr) return;
  call->aggfnoid = F_SUM_INT8;
  call->aggtype = NUMERICOID;
  call->aggstar = false;
  call->args = lappend(NIL, makeTargetEntry(&counts->xpr, 1, nullptr, false));
  call->aggargtypes = lappend_oid(NIL, INT8OID);
  linitial_node(TargetEntry, query->targetList)->expr =
      as_expr(make_call(F_INT8_NUMERIC, INT8OID, lappend(NIL, call)));
}

}  // namespace winnow

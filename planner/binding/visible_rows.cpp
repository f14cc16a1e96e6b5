#include "planner/binding/visible_rows.hpp"

#include "am/analysis/search_catalog.hpp"
#include "am/pg/expressions.hpp"
#include "am/pg/versions.hpp"
#include "planner/binding/branches.hpp"
#include "planner/binding/statement.hpp"

extern "C" {
#include "access/relation.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "parser/parse_relation.h"
#include "rewrite/rewriteHandler.h"
}

namespace winnow {
namespace {

// SELECT FROM entry
::Query* select_from(RangeTblEntry* entry) {
  RangeTblRef* reference = makeNode(RangeTblRef);
  reference->rtindex = 1;
  ::Query* query = makeNode(Query);
  query->commandType = CMD_SELECT;
  query->canSetTag = true;
  query->rtable = list_make1(entry);
  query->jointree = makeFromExpr(list_make1(reference), nullptr);
  return query;
}

Var* first_column() { return makeVar(1, 1, InvalidOid, -1, InvalidOid, 0); }

// Gives the level's query its select list, and makes it a subquery.
Node* row_set_of(Node* column, Level* level) {
  const Oid aggregate = search_catalog()->row_set_aggregate;
  if (!OidIsValid(aggregate)) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("scoring a table with hidden rows needs a newer version of pg_winnow's SQL"),
            errhint("Run ALTER EXTENSION pg_winnow UPDATE."));
  }
  Node* table = system_column_beside(column, level, TableOidAttributeNumber, OIDOID);
  Node* row = system_column_beside(column, level, SelfItemPointerAttributeNumber, TIDOID);
  if (table == nullptr || row == nullptr) return nullptr;

  Aggref* call = makeNode(Aggref);
  call->aggfnoid = aggregate;
  call->aggtype = INT8OID;
  call->aggargtypes = list_make2_oid(OIDOID, TIDOID);
  call->args = list_make2(makeTargetEntry(as_expr(table), 1, nullptr, false),
                          makeTargetEntry(as_expr(row), 2, nullptr, false));
  call->aggkind = AGGKIND_NORMAL;
  call->aggno = call->aggtransno = call->location = -1;
  level->query->targetList = list_make1(makeTargetEntry(&call->xpr, 1, pstrdup("rows"), false));
  level->query->hasAggs = true;

  SubLink* link = makeNode(SubLink);
  link->subLinkType = EXPR_SUBLINK;
  link->subselect = as_node(level->query);
  link->location = -1;
  return as_node(link);
}

}  // namespace

Node* rows_under_policies(const TableOrigin& origin, Level* level) {
  ParseState* parser = make_parsestate(nullptr);
  Relation table = relation_open(origin.table, AccessShareLock);
  RangeTblEntry* entry =
      addRangeTableEntryForRelation(parser, table, AccessShareLock, nullptr, true, true)->p_rte;
  relation_close(table, NoLock);
  ::Query* query = select_from(entry);
  WINNOW_TAKE_PRIVILEGES(query, parser, origin.policy_role);

  Level* inner = level->enter(linitial_node(Query, QueryRewrite(query)), kAboveJoins);
  bind_statement(inner);
  return row_set_of(as_node(first_column()), inner);
}

// The copy needs no barrier, since no condition of the user's is near it.
Node* rows_of_view(const RangeTblEntry* view, Node* column, bool is_inside, Level* level) {
  RangeTblEntry* entry = makeNode(RangeTblEntry);
  entry->rtekind = RTE_SUBQUERY;
  entry->subquery = castNode(Query, shifted(view->subquery, 0));
  entry->eref = static_cast<Alias*>(copyObjectImpl(view->eref));
  Level* inner = level->enter(select_from(entry), kAboveJoins);
  column = is_inside ? as_node(FromItem(first_column(), inner).add_output(list_make1(column)))
                     : as_stored(column);
  return column == nullptr ? nullptr : row_set_of(column, inner);
}

}  // namespace winnow

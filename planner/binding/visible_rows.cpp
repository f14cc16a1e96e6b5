#include "planner/binding/visible_rows.hpp"

#include "am/analysis/search_catalog.hpp"
#include "am/pg/node_search.hpp"
#include "planner/binding/statement.hpp"

extern "C" {
#include "access/relation.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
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

// A branch of a UNION ALL may return a table's rows without the text that another searches in it.
bool shows_each_table_alike(List* values, Level* level) {
  List* tables = NIL;
  Node* any_rows = makeBoolConst(true, false);  // so that no barrier further in lists its own
  if (number_tables(values, any_rows, level, &tables) == nullptr) return false;
  List* members = NIL;
  List* texts = NIL;
  for (const NumberedTable* table : items_of<NumberedTable>(tables)) {
    List* searched = list_copy_tail(table->origin.stored, 1);
    const List* family = find_all_inheritors(table->origin.table, NoLock, nullptr);
    for (int i = 0; i < list_length(members); ++i) {
      if (!equal(list_nth(texts, i), searched) &&
          list_member_oid(family, list_nth_oid(members, i))) {
        return false;
      }
    }
    for (int i = 0; i < list_length(family); ++i) {
      members = lappend_oid(members, list_nth_oid(family, i));
      texts = lappend(texts, searched);
    }
  }
  return true;
}

// The copy needs no barrier, since no condition of the user's is near it.
Node* rows_of_view(const RangeTblEntry* view, List* values, Level* level) {
  RangeTblEntry* entry = makeNode(RangeTblEntry);
  entry->rtekind = RTE_SUBQUERY;
  entry->subquery = castNode(Query, shifted(view->subquery, 0));
  entry->eref = static_cast<Alias*>(copyObjectImpl(view->eref));
  // A view that the planner has taken apart got its added columns elsewhere.
  entry->eref->colnames =
      list_truncate(entry->eref->colnames, ExecCleanTargetListLength(entry->subquery->targetList));
  ::Query* query = select_from(entry);
  // A score that the view carries may have been given another table's words.
  const bool reads_outside = any_node_below(query, [](Node* node, Index below) {
    if (auto* part = IsA(node, RangeTblEntry) ? castNode(RangeTblEntry, node)->subquery : nullptr) {
      part->rowMarks = NIL;  // the reader's FOR UPDATE has been copied into the view
      part->hasForUpdate = false;
    }
    return IsA(node, Var) && castNode(Var, node)->varlevelsup + 1 >= below;
  });
  if (reads_outside) return nullptr;
  Level* inner = level->enter(query, kAboveJoins);
  values = castNode(List, as_stored(as_node(values)));
  if (!shows_each_table_alike(values, inner)) return nullptr;
  return row_set_of(as_node(linitial(values)), inner);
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
  return row_set_of(as_node(column_of(1)), inner);
}

bool pass_barrier(const FromItem& item, List* values, Level* level, Node** rows) {
  if (!item.is_barrier() || *rows != nullptr) return true;
  *rows = rows_of_view(item.entry, castNode(List, without_aliases(values, level)), level);
  return *rows != nullptr;
}

// A later copy of the view would have the subqueries of all its earlier scores.
Node* rows_of_barrier(Level* view, List* values) {
  for (const List* known : items_of<List>(view->row_sets)) {
    if (equal(linitial(known), values)) return as_node(lsecond(known));
  }
  Node* rows = rows_of_view(view->reader->entry(view->item), values, view->reader);
  view->row_sets = lappend(view->row_sets, list_make2(values, rows));
  return rows;
}

Node* number_tables(List* values, Node* rows, Level* level, List** tables) {
  const TableOrigin origin = table_origin(values, level);
  if (OidIsValid(origin.table)) {
    *tables = append_copy(*tables, NumberedTable{origin, rows});
    return make_constant(INT4OID, Int32GetDatum(list_length(*tables)));
  }
  const FromItem item(linitial(values), level);
  if (!pass_barrier(item, values, level, &rows)) return nullptr;
  return item.add_output_from(values, [&](Node* inside, Level* inner) {
    return number_tables(castNode(List, inside), rows, inner, tables);
  });
}

}  // namespace winnow

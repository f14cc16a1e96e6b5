#include "planner/snippet/rewrite.hpp"

#include "am/analysis/search_catalog.hpp"
#include "am/pg/versions.hpp"
#include "planner/binding/binding.hpp"
#include "planner/binding/query_level.hpp"
#include "planner/binding/table_analyzers.hpp"
#include "planner/score/conditions.hpp"
#include "planner/score/join_tree.hpp"
#include "planner/score/lent_calls.hpp"

extern "C" {
#include "access/transam.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "rewrite/rewriteManip.h"
}

namespace winnow {
namespace {

constexpr int kStyleArguments = 4;

// Bound queries, each with the field that the column is in it.
struct Searches {
  List* queries = NIL;
  List* fields = NIL;

  void add(Expr* query, int field) {
    queries = lappend(queries, query);
    fields = lappend(fields, makeConst(INT4OID, -1, InvalidOid, sizeof(int32), Int32GetDatum(field),
                                       false, true));
  }
};

ArrayExpr* make_array(Oid element_type, Oid array_type, List* elements) {
  ArrayExpr* array = makeNode(ArrayExpr);
  array->array_typeid = array_type;
  array->element_typeid = element_type;
  array->elements = elements;
  array->location = -1;
  return array;
}

bool find_searches(PlannerInfo* root, FuncExpr* call, Searches* searches) {
  CallSite site;
  if (!locate_call(root, call, &site)) return false;
  const SearchConditions conditions = search_conditions(root, site);
  if (!conditions.any_written) report_nothing_to_highlight();

  Node* column = strip_relabeling(in_table_columns(root, static_cast<Node*>(linitial(call->args))));
  column = WINNOW_REMOVE_GROUP_NULLING(root, column);
  ListCell* cell;
  foreach (cell, conditions.clauses) {
    BoundSearch search;
    match_bound_search(static_cast<Node*>(lfirst(cell)), &search);
    for (int field = 0; field < list_length(search.columns); ++field) {
      if (equal(list_nth(search.columns, field), column)) searches->add(search.query, field);
    }
  }
  return true;
}

FuncExpr* make_highlight_call(const FuncExpr* call, const Searches& searches) {
  const SearchCatalog* catalog = search_catalog();
  List* arguments = lappend(NIL, linitial(call->args));
  arguments = lappend(arguments, make_array(catalog->bound_query_type,
                                            catalog->bound_query_array_type, searches.queries));
  arguments = lappend(arguments, make_array(INT4OID, INT4ARRAYOID, searches.fields));
  arguments =
      list_concat(arguments, list_copy_tail(call->args, list_length(call->args) - kStyleArguments));
  return makeFuncExpr(catalog->highlight_function, TEXTOID, arguments, call->funccollid,
                      call->inputcollid, COERCE_EXPLICIT_CALL);
}

}  // namespace

Node* rewrite_snippet(PlannerInfo* root, FuncExpr* call) {
  if (is_snippet_of_a_query(reinterpret_cast<Node*>(call))) {
    root = believable_root(root, static_cast<Node*>(linitial(call->args)));
    return reinterpret_cast<Node*>(bind_snippet_of_a_query(root, call));
  }
  Searches searches;
  if (!find_searches(root, call, &searches)) return send_to_outer_level(root, call);
  return reinterpret_cast<Node*>(make_highlight_call(call, searches));
}

bool is_snippet_of_a_query(Node* node) {
  if (!IsA(node, FuncExpr) || castNode(FuncExpr, node)->funcid < FirstNormalObjectId) return false;
  const SearchCatalog* catalog = search_catalog();
  return catalog != nullptr && castNode(FuncExpr, node)->funcid == catalog->snippet_function;
}

FuncExpr* bind_snippet_of_a_query(PlannerInfo* root, const FuncExpr* call) {
  Expr* query = bind_query(root, static_cast<Expr*>(linitial(call->args)),
                           static_cast<Expr*>(lsecond(call->args)));
  if (query == nullptr) return nullptr;
  Searches searches;
  searches.add(query, 0);
  return make_highlight_call(call, searches);
}

void report_nothing_to_highlight() {
  ereport(
      ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
      errmsg("winnow.snippet needs a column of a table that this query level searches"),
      errhint("Add a condition such as column ||| 'words', or use winnow.snippet(column, query) "
              "with a winnow.query."));
  pg_unreachable();
}

}  // namespace winnow

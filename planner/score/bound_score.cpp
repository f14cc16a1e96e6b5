#include "planner/score/bound_score.hpp"

#include "am/analysis/search_catalog.hpp"
#include "am/pg/find_function.hpp"
#include "planner/score/join_tree.hpp"

extern "C" {
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"
}

namespace winnow {
namespace {

Oid bound_score_function() {
  return find_function(search_catalog()->schema, "bound_score", {ANYOID});
}

// A cast from varchar may have been lost in printing.
bool is_search_in(Index varno, Node* value, Node* query) {
  return (IsBinaryCoercible(exprType(value), TEXTOID) || exprType(value) == TEXTARRAYOID) &&
         exprType(query) == search_catalog()->bound_query_type &&
         bms_equal(tables_in(value), bms_make_singleton(static_cast<int>(varno)));
}

}  // namespace

FuncExpr* make_bound_score(List* searches) {
  List* arguments = NIL;
  ListCell* cell;
  foreach (cell, searches) arguments = list_concat(arguments, lfirst_node(List, cell));
  return makeFuncExpr(bound_score_function(), FLOAT4OID, arguments, InvalidOid, InvalidOid,
                      COERCE_EXPLICIT_CALL);
}

bool is_bound_score(const FuncExpr* call) { return call->funcid == bound_score_function(); }

List* bound_score_searches(PlannerInfo* root, const CallSite& site) {
  const List* arguments =
      castNode(List, in_table_columns(root, reinterpret_cast<Node*>(site.call->args)));
  List* searches = NIL;
  for (int i = 0; i < list_length(arguments); i += 2) {
    auto* value = static_cast<Node*>(list_nth(arguments, i));
    auto* query =
        i + 1 < list_length(arguments) ? static_cast<Node*>(list_nth(arguments, i + 1)) : nullptr;
    if (query == nullptr || !is_search_in(site.varno, value, query)) {
      ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
              errmsg("winnow.bound_score takes pairs of one table's text and a winnow.bound_query"),
              errhint("Use winnow.score."));
    }
    if (IsA(query, Const) && castNode(Const, query)->constisnull) continue;
    searches = lappend(searches, list_make2(value, query));
  }
  return searches;
}

}  // namespace winnow

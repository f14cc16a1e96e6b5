// The restriction estimator of the search operators.
#include "sql/entry_point.hpp"

#include "planner/cost/search_selectivity.hpp"

extern "C" {
WINNOW_SQL_FUNCTION(winnow_search_selectivity);

PGDLLEXPORT Datum winnow_search_selectivity(PG_FUNCTION_ARGS) {
  auto* root = reinterpret_cast<PlannerInfo*>(PG_GETARG_POINTER(0));
  const Oid op = PG_GETARG_OID(1);
  auto* arguments = reinterpret_cast<List*>(PG_GETARG_POINTER(2));
  PG_RETURN_FLOAT8(
      winnow::pg_entry([&] { return winnow::search_selectivity(root, op, arguments); }));
}
}

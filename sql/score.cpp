// The entry points of winnow.score, and of what it is bound to.
#include "sql/entry_point.hpp"

#include "executor/score/row_score.hpp"
#include "executor/score/row_set.hpp"
#include "planner/binding/late.hpp"

extern "C" {
#include "storage/itemptr.h"
#include "utils/lsyscache.h"

WINNOW_SQL_FUNCTION(winnow_score);
WINNOW_SQL_FUNCTION(winnow_score_support);
WINNOW_SQL_FUNCTION(winnow_bm25);
WINNOW_SQL_FUNCTION(winnow_bm25_parts);
WINNOW_SQL_FUNCTION(winnow_row_set_add);
WINNOW_SQL_FUNCTION(winnow_row_set_finish);
}

namespace {

// The set must outlast the aggregate's own memory.
winnow::RowSet& row_set_of(FunctionCallInfo fcinfo) {
  if (PG_ARGISNULL(0)) return winnow::RowSet::make(fcinfo->flinfo->fn_mcxt);
  return *reinterpret_cast<winnow::RowSet*>(PG_GETARG_POINTER(0));
}

}  // namespace

// Runs only where it could not be bound.
Datum winnow_score(PG_FUNCTION_ARGS) {
  winnow::report_nothing_searched(get_func_name(fcinfo->flinfo->fn_oid));
}

Datum winnow_score_support(PG_FUNCTION_ARGS) { return winnow::answer_planner(fcinfo); }

Datum winnow_bm25(PG_FUNCTION_ARGS) {
  PG_RETURN_FLOAT4(winnow::pg_entry([&] { return winnow::score_from_row(fcinfo); }));
}

Datum winnow_bm25_parts(PG_FUNCTION_ARGS) {
  return winnow::pg_entry([&] { return winnow::explanation_from_row(fcinfo); });
}

Datum winnow_row_set_add(PG_FUNCTION_ARGS) {
  PG_RETURN_POINTER(winnow::pg_entry([&] {
    winnow::RowSet& set = row_set_of(fcinfo);
    if (!PG_ARGISNULL(1) && !PG_ARGISNULL(2)) {
      const auto* tid = reinterpret_cast<ItemPointer>(PG_GETARG_POINTER(2));
      set.add_row(PG_GETARG_OID(1), {ItemPointerGetBlockNumberNoCheck(tid), tid->ip_posid});
    }
    return &set;
  }));
}

Datum winnow_row_set_finish(PG_FUNCTION_ARGS) {
  PG_RETURN_INT64(winnow::pg_entry([&] { return row_set_of(fcinfo).id(); }));
}

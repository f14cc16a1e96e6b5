// The entry points of winnow.score.
#include "sql/entry_point.hpp"

#include "executor/score/row_score.hpp"
#include "planner/score/rewrite.hpp"
#include "planner/support.hpp"

extern "C" {
WINNOW_SQL_FUNCTION(winnow_score);
WINNOW_SQL_FUNCTION(winnow_score_support);
WINNOW_SQL_FUNCTION(winnow_bm25);
}

// Runs only where the planner could not replace it.
Datum winnow_score(PG_FUNCTION_ARGS) {
  if (PG_NARGS() == 1) winnow::report_nothing_to_score();
  ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
          errmsg("winnow.score needs the columns of one table"),
          errdetail("A security barrier hides the table, and the branches of a UNION may differ."),
          errhint("Call it in the query that has the table in its FROM, and pass the score on."));
  pg_unreachable();
}

Datum winnow_score_support(PG_FUNCTION_ARGS) {
  return winnow::answer_planner(fcinfo, winnow::rewrite_score);
}

Datum winnow_bm25(PG_FUNCTION_ARGS) {
  PG_RETURN_FLOAT4(winnow::pg_entry([&] { return winnow::score_from_row(fcinfo); }));
}

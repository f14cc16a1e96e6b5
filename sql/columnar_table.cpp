// The SQL functions of the table access method.
#include "am/table/inspection.hpp"
#include "am/table/routine.hpp"
#include "sql/entry_point.hpp"

extern "C" {

WINNOW_SQL_FUNCTION(winnow_columnar_handler);
Datum winnow_columnar_handler(FunctionCallInfo) { PG_RETURN_POINTER(winnow::columnar_routine()); }

WINNOW_SQL_FUNCTION(winnow_compression);
Datum winnow_compression(PG_FUNCTION_ARGS) {
  winnow::report_compression(PG_GETARG_OID(0), fcinfo);
  PG_RETURN_VOID();
}
}

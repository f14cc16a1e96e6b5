// Declares a function that SQL calls.
#pragma once

#include "am/pg/boundary.hpp"

// Before PostgreSQL 16, PG_FUNCTION_INFO_V1 alone leaves the function's symbol hidden.
#define WINNOW_SQL_FUNCTION(name)           \
  PGDLLEXPORT Datum name(PG_FUNCTION_ARGS); \
  PG_FUNCTION_INFO_V1(name)

// Recognises Citus's tables and the functions that relay their rows, by the names in its manual.
//
// Citus lets PostgreSQL's planner simplify a query, prints the result as SQL for the shards, and
// plans another query over the rows that they return. Plain C: these may raise.
#pragma once

#include "am/pg/boundary.hpp"
#include "am/pg/citus_catalog.hpp"

extern "C" {
#include "nodes/parsenodes.h"
}

namespace winnow {

// Whether the entry reads what shards or a subquery have returned. Its tables cannot be told.
bool is_citus_result(const RangeTblEntry* entry);

}  // namespace winnow

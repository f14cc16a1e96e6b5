// Spares a subquery the choice of a row, where nothing reads what the choice decides. Plain C.
//
//     SELECT count(*) FROM (SELECT DISTINCT ON (document) * FROM chunks ORDER BY ...) best
//     SELECT count(*) FROM products LEFT JOIN LATERAL (SELECT ... LIMIT 1) cheapest ON true
//
// The query must have no volatile function, and not depend on the order of the rows.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/parsenodes.h"
}

namespace winnow {

// Puts NULL in the outputs of that item in FROM which the query does not read. A DISTINCT ON that
// is left with its keys becomes a DISTINCT, whose ORDER BY the caller must drop.
void drop_unread_outputs(::Query* query, int item, ::Query* subquery);

// Has the planner remove each LEFT JOIN to a subquery with LIMIT 1 of which nothing is read.
void empty_unread_joins(::Query* query);

}  // namespace winnow

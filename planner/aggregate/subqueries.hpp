// Takes from a subquery what keeps the planner from merging it into the aggregate that reads it,
// where that cannot change the result. ORMs count a page's rows as
//
//     SELECT count(*) FROM (SELECT DISTINCT id, title FROM items WHERE ... ORDER BY posted) AS page
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/parsenodes.h"
}

namespace winnow {

// For a bound statement.
void simplify_subqueries(::Query* query);

}  // namespace winnow

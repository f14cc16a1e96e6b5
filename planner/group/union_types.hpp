// PostgreSQL merges the branches of a UNION ALL in order only if their columns have the same types.
// So where one branch's score is a real and another's a double, this moves the casts into the
// branches. Plain C.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/parsenodes.h"
}

namespace winnow {

// Does nothing unless the query is a UNION ALL with a search.
void cast_inside_branches(::Query* query);

}  // namespace winnow

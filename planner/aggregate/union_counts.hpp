// Turns the count of a UNION ALL into the sum of its branches' counts, each of which an index can
// give. Plain C.
//
//     SELECT count(*) FROM (SELECT ... FROM tickets UNION ALL SELECT ... FROM comments) found
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/parsenodes.h"
}

namespace winnow {

// Does nothing to any other query. It must have no volatile function.
void count_each_branch(::Query* query);

}  // namespace winnow

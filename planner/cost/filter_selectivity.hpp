// Corrects a table's row estimate from the index, for conditions on columns of which PostgreSQL has
// no statistics, or poor ones: arrays and jsonb.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

// Call it first in set_rel_pathlist_hook. No earlier hook sees the table's conditions, so where an
// estimate was far off, it makes PostgreSQL's own paths again.
void correct_row_estimate(PlannerInfo* root, RelOptInfo* rel, const RangeTblEntry* entry);

}  // namespace winnow

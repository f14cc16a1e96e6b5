// Corrects a table's row estimate from the index, for conditions on columns of which PostgreSQL has
// no statistics, or poor ones: arrays and jsonb.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

// True if an estimate was far off, and the table's paths are to be made again.
bool correct_row_estimate(PlannerInfo* root, RelOptInfo* rel, const RangeTblEntry* entry);

}  // namespace winnow

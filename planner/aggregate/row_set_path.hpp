// Offers the planner Custom Scan (Winnow Row Set).
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

// For UPPERREL_GROUP_AGG. The scan reads no row, so it replaces every other path. Plain C.
void use_row_set_scan(PlannerInfo* root, RelOptInfo* input, RelOptInfo* output);

}  // namespace winnow

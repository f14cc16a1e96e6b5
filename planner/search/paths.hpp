// Offers the planner search scans of a table: unordered, ordered, and driven by other tables.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

void add_search_paths(PlannerInfo* root, RelOptInfo* rel, RangeTblEntry* entry);

}  // namespace winnow

// Lets a search scan leave out the rows that are not among the first of their group.
#pragma once

#include "planner/group/grouping.hpp"

namespace winnow {

// Changes the table's ordered search paths whose index has the keys and decides which rows match.
void limit_rows_per_group(PlannerInfo* root, RelOptInfo* table, const Grouping& grouping);

}  // namespace winnow

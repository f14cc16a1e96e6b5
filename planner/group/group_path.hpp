// The path of Custom Scan (Winnow Groups). Plain C.
#pragma once

#include "planner/group/grouping.hpp"

namespace winnow {

// `rows` are in the grouping's order. Null if its keys cannot be hashed.
Path* make_group_path(PlannerInfo* root, RelOptInfo* output, const Grouping& grouping, Path* rows,
                      PathTarget* target);

}  // namespace winnow

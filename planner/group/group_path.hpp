// The path of Custom Scan (Winnow Groups). Plain C.
#pragma once

#include "planner/group/grouping.hpp"

namespace winnow {

// `rows` are in the grouping's order. Null if its keys cannot be hashed.
Path* make_group_path(PlannerInfo* root, RelOptInfo* output, const Grouping& grouping, Path* rows,
                      PathTarget* target);

// Those of the keys that the target has. From 16 the planner leaves out any that others imply.
List* keys_in(const PathTarget* target, const List* keys);

// Computes the level's aggregates, where the rows of each group come one after another.
Path* aggregate_adjacent_rows(PlannerInfo* root, RelOptInfo* output, List* keys, Path* rows,
                              double groups);

}  // namespace winnow

// Finds the best rows of each group, the best groups, and the first rows of a subquery, by having
// the level's search run in the order that matters. Plain C.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

// Before a table gets its search paths: sets the order that they are asked for.
void choose_search_order(PlannerInfo* root, RelOptInfo* table);

// After it has got them.
void limit_search_paths(PlannerInfo* root, RelOptInfo* table);

void add_group_paths(PlannerInfo* root, UpperRelationKind stage, RelOptInfo* input,
                     RelOptInfo* output);

// For a subquery in FROM that has been planned.
void correct_place_estimate(PlannerInfo* root, RelOptInfo* subquery);

}  // namespace winnow

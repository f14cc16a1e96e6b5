// Guesses how many rows of an ordered scan a query will read. It is only ever a hint. Plain C.
#pragma once

#include "executor/search/search_plan.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

// Whether a LIMIT or a cursor is likely to stop the scan early.
bool expects_few_rows(PlannerInfo* root);

// Sets the size of the first batch. `matches_per_row` is how many it takes to pass the plan's
// quals.
void plan_first_batch(PlannerInfo* root, double matches_per_row, SearchPlan* plan);

}  // namespace winnow

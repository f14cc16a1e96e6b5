// Guesses how many rows of an ordered scan a query will read. It is only ever a hint. Plain C.
#pragma once

#include "executor/search/search_plan.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

// Whether a LIMIT or a cursor is likely to stop the scan early.
bool expects_few_rows(PlannerInfo* root);

// Whether there is a LIMIT that a scan can evaluate, and it counts the rows of FROM and WHERE in
// the order that scans are asked for. This one is no guess.
bool limit_counts_joined_rows(const PlannerInfo* root);

// Whether an outer join may put NULLs in place of one of the tables' rows.
bool may_be_null_extended(const PlannerInfo* root, Relids tables);

// The query's LIMIT and OFFSET, or NIL if a subquery could not evaluate them.
List* limits_of(const ::Query* query);

// Whether any scan of the statement can evaluate it, to the same value.
bool is_known_at_start(Node* expression);

// For a goal that the level's own LIMIT does not show: it returns about the sum of these bigints,
// or a few rows if there are none.
void set_row_goal(PlannerInfo* root, List* limits);

// Sets the size of the first batch. `matches_per_row` is how many it takes to pass the plan's
// quals.
void plan_first_batch(PlannerInfo* root, double matches_per_row, SearchPlan* plan);

}  // namespace winnow

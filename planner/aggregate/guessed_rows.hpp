// Guards the plans of counts and facets against a row estimate that is only a guess. Plain C.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

// How many rows the table may well yield: no fewer than its estimate.
double likely_rows(PlannerInfo* root, RelOptInfo* table);

// Of fetching and joining those beyond the estimates.
Cost cost_of_guessed_rows(PlannerInfo* root, Relids tables);

// The guesses for a search and each of its filters, where they have parameters, soon multiply to
// one row, which is cheapest to fetch. The aggregate scan costs about the same however many rows
// match, and a plan that fetches them does not. So this charges the paths that `output` has so far
// for the rows that the tables may well yield. If no aggregate scan can join them, the charge keeps
// a prepared statement with its custom plans, which may have one.
void charge_for_guessed_rows(PlannerInfo* root, RelOptInfo* output);

}  // namespace winnow

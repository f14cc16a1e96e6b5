// Computes a level's costly outputs, such as snippets, above all its other steps, and so only for
// the rows that are read. PostgreSQL does that only past a level's own ORDER BY and LIMIT. Plain C.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

// Whether it can be noticed for which rows the outputs are computed.
bool has_effects(const PlannerInfo* root);

// Takes those entries out of root->processed_tlist, from which the planner has yet to make its
// targets, and adds their inputs but for the `omitted`. Returns the list as it was.
List* replace_by_inputs(PlannerInfo* root, const List* late, const List* omitted);

// The same for the costly entries that are not `needed`. NIL if there are none.
List* postpone_outputs(PlannerInfo* root, const List* needed);

// Has the level's final paths compute `outputs`. Some are first sorted by `pathkeys`, if any.
void restore_outputs(PlannerInfo* root, RelOptInfo* final, List* outputs, List* pathkeys);

}  // namespace winnow

// Computes a level's costly outputs, such as snippets, above all its other steps, and so only for
// the rows that are read. PostgreSQL does that only past a level's own ORDER BY and LIMIT. Plain C.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

// Puts their inputs in their place in root->processed_tlist, from which the planner has yet to make
// its targets. The entries in `needed` stay. Returns the list as it was, or NIL if it is unchanged.
List* postpone_outputs(PlannerInfo* root, const List* needed);

// Has the level's final paths compute `outputs`. Some are first sorted by `pathkeys`, if any.
void restore_outputs(PlannerInfo* root, RelOptInfo* final, List* outputs, List* pathkeys);

}  // namespace winnow

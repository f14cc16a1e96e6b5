// Makes PostgreSQL's own paths for a table again. No hook sees a table's conditions before they are
// made, so one that learns better has to start over. Plain C.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

bool can_plan_again(RelOptInfo* rel, const RangeTblEntry* entry);

// Call it first in set_rel_pathlist_hook.
void plan_again(PlannerInfo* root, RelOptInfo* rel);

}  // namespace winnow

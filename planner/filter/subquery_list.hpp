// Turns `column IN (subquery)` into `column = ANY (array)`, where the planner has not made a join
// of it: in a policy, under OR and NOT, and in an aggregate's FILTER. All of this is plain C.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

// Null unless the subquery does not depend on the row and is expected to be short.
Expr* as_array_test(PlannerInfo* root, const SubPlan* test);

}  // namespace winnow

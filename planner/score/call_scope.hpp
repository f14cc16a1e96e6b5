// Tells which searches a score or a snippet can evaluate where it stands among the joins. Plain C.
#pragma once

#include "planner/score/conditions.hpp"

namespace winnow {

// Those of the join tree's `clauses` whose tables the call can read, as it must read them.
List* clauses_in_scope(PlannerInfo* root, const CallSite& site, FromExpr* written, List* clauses);

}  // namespace winnow

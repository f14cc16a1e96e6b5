// Rewrites the scores and snippets of a query level that its subqueries read. Pulling up a view
// moves its expressions to where they are read, and there the planner does not simplify them with
// this level's root. Plain C.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

// For a support function that meets a call of an outer level's columns alone: the call in an
// envelope, which the planner makes an argument of the subplan. Null for any other call.
Node* send_to_outer_level(PlannerInfo* root, FuncExpr* call);

// For a level whose conditions are simplified, before it decides what its scans must return.
void rewrite_lent_calls(PlannerInfo* root);

}  // namespace winnow

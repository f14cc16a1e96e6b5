// Binds every search, score and snippet of a statement, before the planner has changed it. Views
// and policies are expanded by then, and nothing is simplified. So what a call means depends on
// what was written, and not on the plan.
#pragma once

#include "planner/binding/level.hpp"

namespace winnow {

// Binds the level and all that lies inside it, in place.
void bind_statement(Level* level);

// For a call of a score or a snippet, with its defaults filled in. Null if it has no searches.
Node* bind_result(FuncExpr* call, Site site);

// Whether the statement that is being planned went through planner_hook.
bool was_bound_by_the_hook();

void register_binding();

}  // namespace winnow

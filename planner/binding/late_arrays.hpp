// Late binding of `column op ANY(array)`, which no support function is asked to simplify. Nodes are
// changed in place, since others point to them by then.
#pragma once

#include "planner/binding/level.hpp"

namespace winnow {

// For a search whose cost the planner asks, which is the first that the library hears of one on a
// table without an index.
void bind_costed_search(PlannerInfo* root, Node* search);

// For a query level whose paths are complete.
void bind_uncosted_searches(PlannerInfo* root);

void register_late_binding();

}  // namespace winnow

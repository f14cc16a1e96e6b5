// What the planner may have done to a level before binding could see it. These err on the side of
// doubt, which makes a statement be refused.
#pragma once

#include "planner/binding/level.hpp"

namespace winnow {

// Whether the level's conditions may have other searches than were written in them.
bool may_have_other_searches(const PlannerInfo* root);

// Whether simplifying a searched expression, such as a CASE, leaves fewer of its columns.
bool loses_searched_columns(Level* level);

}  // namespace winnow

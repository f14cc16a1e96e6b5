// An aggregate scan below a join also sees the rows that the join drops. None of them may raise an
// error, as one with a negative `votes` would where $1 is 0 in
//
//     count(*) FILTER (WHERE votes < 0 AND price > 10 / $1)
//
// Plain C.
#pragma once

#include "planner/aggregate/translation.hpp"

namespace winnow {

// Whether it evaluates anything beyond WHERE that may fail.
bool may_fail_for_a_row(const PlannerInfo* root, const AggregatePlan& plan);

}  // namespace winnow

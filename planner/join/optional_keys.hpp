// Puts key sets beneath joins that stay in the plan, where the scan reads each only once that has
// proved worthwhile (executor/filter/optional_keys.hpp). Plain C.
#pragma once

#include "planner/join/key_joins.hpp"

namespace winnow {

// A relation that has paths in which key sets have replaced the joins.
struct ReplacedJoins {
  const RelOptInfo* joined;
  const RelOptInfo* searched;
  List* conditions;
};

// `top` is the join of all the level's tables, and `replaced` lists ReplacedJoins.
void add_optional_keys(PlannerInfo* root, RelOptInfo* top, RelOptInfo* searched,
                       const List* replaced);

}  // namespace winnow

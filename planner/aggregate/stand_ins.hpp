// Answers a request that no aggregate scan can as it stands, through one that has stand-ins:
//
//     count(DISTINCT primary_key)             count(primary_key)
//     f(DISTINCT x), a percentile or mode()   winnow.value_counts(x)
//     tag, in FROM items, unnest(tags) tag    unnest(tags), as a key of `items` alone
//
// A Winnow Finish on top gives the query its own columns. Plain C.
#pragma once

#include "planner/aggregate/request.hpp"

namespace winnow {

// As make_aggregate_path(), which it is if the request needs no stand-in.
Path* make_path_with_stand_ins(PlannerInfo* root, const AggregateRequest& request,
                               RelOptInfo* input, RelOptInfo* output, double groups);

}  // namespace winnow

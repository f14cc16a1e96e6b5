// Answers an aggregate request over a join from the index of one of its tables. Plain C.
//
// The aggregate scan groups that table by its side of the join's conditions, the groups are joined,
// and their states are combined. That is right however many rows a group is joined to:
//
//     Finalize HashAggregate (p.kind)
//       Winnow Weights
//         Hash Join (i.project = p.project)
//           Winnow Aggregate (i.project, count(*))
//
// A join that only filters can instead be a set of keys that the scan tests. The cost decides.
#pragma once

#include "planner/aggregate/request.hpp"

namespace winnow {

// Tries make_path_with_stand_ins() for `input`, and for each of its tables whose joins can all be
// sets of keys. Null if none has a path.
Path* make_cheapest_aggregate_path(PlannerInfo* root, const AggregateRequest& request,
                                   RelOptInfo* input, RelOptInfo* output, double groups);

// As make_aggregate_path(), for an `input` that is the join of all the query level's tables.
Path* make_joined_aggregate_path(PlannerInfo* root, const AggregateRequest& request,
                                 RelOptInfo* output, double groups);

}  // namespace winnow

// Offers the planner the aggregate scan, for GROUP BY, DISTINCT and windows over all rows.
#pragma once

#include "planner/aggregate/request.hpp"

extern "C" {
#include "optimizer/planner.h"
}

namespace winnow {

// Takes the arguments of create_upper_paths_hook. Plain C, like the next.
void add_aggregate_paths(PlannerInfo* root, UpperRelationKind stage, RelOptInfo* input,
                         RelOptInfo* output, void* extra);

// The cheapest path that answers the request from the indexes of `input`, a table with or without
// partitions. Null if there is none.
Path* make_aggregate_path(PlannerInfo* root, const AggregateRequest& request, RelOptInfo* input,
                          RelOptInfo* output, double groups);

void register_aggregate_scans();

}  // namespace winnow

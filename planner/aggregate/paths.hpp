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
// partitions, or a join. Null if there is none.
Path* make_aggregate_path(PlannerInfo* root, const AggregateRequest& request, RelOptInfo* input,
                          RelOptInfo* output, double groups);

// The steps of that. This one is only a quick test.
bool may_have_index(PlannerInfo* root, RelOptInfo* table);

// A TableScan for the table, or for each of its partitions that was not pruned. NIL unless all can
// answer.
List* translate_scans(PlannerInfo* root, const AggregateRequest& request, RelOptInfo* table,
                      double groups);

// Their rows, as a path of `table`. A join may put rows that have keys in other groups.
Path* make_partial_path(PlannerInfo* root, const AggregateRequest& request, const List* scans,
                        RelOptInfo* table, RelOptInfo* output);

// Finishes the groups of such rows.
Path* combine_rows(PlannerInfo* root, const AggregateRequest& request, Path* rows,
                   RelOptInfo* output, double groups);

void register_aggregate_scans();

}  // namespace winnow

// Divides a request over a join between an aggregate scan of one table, below the join, and the
// weights node above it. Plain C.
//
// The scan also sees rows that the join drops, so it is given nothing that one of those could make
// fail: it groups by plain columns, and leaves expressions and sums of floats to the node.
#pragma once

#include "executor/aggregate/weights_node.hpp"
#include "planner/aggregate/request.hpp"

namespace winnow {

struct JoinSplit {
  // What the weights node reads of a joined row, and where in that it finds each state.
  List* inputs;
  std::span<const StateSource> states;

  // The scan's request. Its keys are the table's columns that the joins or `inputs` read.
  AggregateRequest below;
  List* carried;  // the rest of the scan's row, as `inputs` has it

  // For each of the scan's keys,  null, or a key of the whole request through which alone it is
  // read.
  List* sole_uses;
};

// `others` are the tables to join. The aggregates at the positions `left_out` get no state. With
// `only_counts` the scan computes nothing but the weight, and groups by the columns of all
// aggregates. False if the request cannot be split.
bool split_request(PlannerInfo* root, const AggregateRequest& request, const Bitmapset* left_out,
                   RelOptInfo* table, Relids others, bool only_counts, JoinSplit* split);

// The positions of the request's facets of plain columns that read no other table.
Bitmapset* facets_of(const RelOptInfo* table, const AggregateRequest& request);

}  // namespace winnow

// Finds the joins that an aggregate can do without, since they repeat no row of the searched table
// and it reads none of their columns. Plain C.
//
//     SELECT id, p.name, count(*) OVER () FROM items JOIN projects p USING (project)
//
// Here the count needs only the set of the projects' keys, and with a LEFT JOIN not even that.
// For count(DISTINCT id) it does not matter if the join repeats rows.
#pragma once

#include "planner/aggregate/request.hpp"

namespace winnow {

struct RemainingJoins {
  Relids others;     // the tables that are still to be joined
  List* conditions;  // on the searched table, in place of the rest: see key_joins.hpp
};

// The aggregates at the positions `left_out` are computed elsewhere.
RemainingJoins without_filtering_joins(PlannerInfo* root, const RelOptInfo* searched,
                                       const AggregateRequest& request, const Bitmapset* left_out,
                                       bool with_key_sets);

// Adds the condition of the remaining join that drops most rows, so that those make no groups.
// False if none drops many.
bool add_narrowest_join(PlannerInfo* root, const RelOptInfo* searched, RemainingJoins* remaining);

}  // namespace winnow

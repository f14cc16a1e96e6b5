// Finds the first groups where each is one row of a table, with whatever is joined to it. An ORM
// writes these to filter or to count through a relation. Plain C.
//
//     SELECT DISTINCT t.* FROM t JOIN tags ... ORDER BY t.posted DESC LIMIT 10
//     SELECT t.*, count(c.id) FROM t LEFT JOIN c ... GROUP BY t.id ORDER BY t.votes DESC LIMIT 10
#pragma once

#include "planner/group/reader.hpp"

namespace winnow {

// As much of the reader's order as that row decides, as path keys. NIL for any other level.
List* order_of_row_groups(PlannerInfo* root, const Reader& reader);

// Groups the paths of `input` that start in that order, at the stage that has the groups.
void add_row_group_paths(PlannerInfo* root, List* order, UpperRelationKind stage,
                         const RelOptInfo* input, RelOptInfo* output);

}  // namespace winnow

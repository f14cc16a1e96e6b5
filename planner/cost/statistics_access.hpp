// Tells whether the planner may estimate from an index. A role can print an estimate, and the index
// counts every row.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

// As for the view pg_stats, the role must be able to read these columns in all rows. Through a view
// that is its owner, unless the view is a security barrier. Plain C.
bool may_read_statistics(PlannerInfo* root, const RelOptInfo* table, Node* columns);

}  // namespace winnow

// Reads range partitions one after another for an ORDER BY on their key, in the cases where the
// planner would merge them, which reads them all.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

// For a table that is going to be joined. Plain C, as is the next.
void add_partition_order_path(PlannerInfo* root, RelOptInfo* table);

// For a query's only table, whose paths the planner makes anew before it comes to ORDER BY.
void add_final_partition_order_path(PlannerInfo* root, RelOptInfo* table, RelOptInfo* ordered);

}  // namespace winnow

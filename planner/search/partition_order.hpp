// Reads range partitions one after another for an ORDER BY on their key, in the cases where the
// planner would merge them, which reads them all.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

// For the UPPERREL_ORDERED stage. Plain C.
void add_partition_order_path(PlannerInfo* root, RelOptInfo* table, RelOptInfo* ordered);

}  // namespace winnow

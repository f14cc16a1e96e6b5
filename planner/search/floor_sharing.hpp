// Tells when the scans of a table's partitions may share a ScoreFloor.
#pragma once

#include "executor/search/search_plan.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

// Whether the scan of `partition` may share a floor with the others of its query level. Plain C.
bool can_share_score_floor(PlannerInfo* root, RelOptInfo* partition, const SearchPlan& plan);

}  // namespace winnow

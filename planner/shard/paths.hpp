// Leaves the sorting and counting of a search's matches to the foreign tables that hold them.
//
// Only a shard knows how many rows match, and that it needs to read few of them. So these choose
// the plan that fetches the fewest rows, whatever the costs say. Plain C: they may raise.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

// For a foreign table, once its wrapper has made its paths.
void use_shard_order(PlannerInfo* root, RelOptInfo* shard);

// For UPPERREL_GROUP_AGG.
void use_shard_aggregates(PlannerInfo* root, RelOptInfo* input, RelOptInfo* output,
                          const GroupPathExtraData& extra);

}  // namespace winnow

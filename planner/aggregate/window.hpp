// Custom Scan (Winnow Window): aggregates OVER () without a pass over the table's rows.
//
// Its first child yields the rows, in whatever order the query wants and only as they are asked
// for. Its second is an aggregate scan of the same table, whose one row it appends to each.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/extensible.h"
#include "nodes/pathnodes.h"
}

namespace winnow {

extern const CustomScanMethods kWindowScanMethods;

// Plain C: it may raise, so C++ calls it through pg_call().
void add_window_paths(PlannerInfo* root, RelOptInfo* input, RelOptInfo* output);

}  // namespace winnow

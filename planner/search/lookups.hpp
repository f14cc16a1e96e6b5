// A plan that finds rows by another index, such as a B-tree, would analyse each one to match and to
// score it. That is cheap for the few rows that the planner expects, and ruinous if there are many.
// So such a path gives way to a search scan that looks the other index's rows up.
#pragma once

#include "planner/filter/pushdown.hpp"

extern "C" {
#include "nodes/plannodes.h"
}

namespace winnow {

// The bitmap by which the path could find its rows without `index`. Null if there is none. This and
// the next are plain C.
Path* bitmap_of_other_indexes(PlannerInfo* root, Path* path, const IndexOptInfo* index);

// Whether the path reads one row, once, whatever the estimates say.
bool reads_one_row(const PlannerInfo* root, const Path* path);

// Whether an index of that access method helps the path to find its rows.
bool uses_method(const Path* path, Oid method);

// For a scan of the bitmap's rows. The clauses that the bitmap enforces are only rechecked, and a
// join's are left to the quals unless they are searches, so that a rescan can keep the filter.
Pushdown push_down_beside(PlannerInfo* root, const UsableIndex& index, const List* clauses,
                          const Path* bitmap);

// From the plan of a bitmap heap scan, the part that makes the bitmap.
Plan* bitmap_plan_in(Plan* heap_scan);

}  // namespace winnow

// Where a search's analyzer depends on the row, finds the one that all rows of a scan have: that of
// the scan's partition, or of the partial index whose predicate its conditions imply. Only then can
// an index answer it. Plain C.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

// Changes the table's conditions in place. False if it changed none.
bool settle_analyzers(PlannerInfo* root, RelOptInfo* table);

// The call of a score as it is for the table's rows.
FuncExpr* with_settled_analyzers(PlannerInfo* root, const RelOptInfo* table, FuncExpr* score);

}  // namespace winnow

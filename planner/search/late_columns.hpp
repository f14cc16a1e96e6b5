// Where all the matches have to be joined and sorted, only their fast fields and TIDs are. The
// other columns are fetched above the LIMIT. Plain C.
//
//     SELECT p.* FROM products p JOIN brands b ON b.id = p.brand WHERE p.body ||| 'lamp'
//     ORDER BY winnow.score(p.id) * b.weight DESC LIMIT 10
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

// Takes such columns out of the table's target and the level's select list, if that pays.
void postpone_columns(PlannerInfo* root, RelOptInfo* table);

// If so, nothing but that fetch reads the table's ctid.
bool has_late_columns(PlannerInfo* root, const RelOptInfo* table);

void fetch_late_columns(PlannerInfo* root, RelOptInfo* final);

}  // namespace winnow

// Makes path keys for an order that the query did not name, once its tables have been sized. Plain
// C.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

// Appends the key that sorts `expression` as `clause` would, unless it is redundant.
List* append_pathkey(PlannerInfo* root, List* pathkeys, Expr* expression, SortGroupClause clause);

// The path, with a sort or an incremental sort if it needs one.
Path* in_order(PlannerInfo* root, RelOptInfo* rel, Path* path, List* pathkeys);

// Whether the path's order starts as `pathkeys` does.
bool starts_in_order(const Path* path, const List* pathkeys);

}  // namespace winnow

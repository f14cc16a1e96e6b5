// The access method, as PostgreSQL sees it.
#pragma once

#include "am/pg/boundary.hpp"
#include "am/pg/library.hpp"

extern "C" {
#include "access/amapi.h"
}

namespace winnow {

// These are plain PostgreSQL C. The first is true of an index with storage only, not of a
// partitioned one.
bool is_winnow_index(Relation relation);
bool is_winnow_method(Oid access_method);
IndexAmRoutine* make_index_routine();

// Costs belong to the planner, a layer above this one. It calls this when the library loads.
void set_cost_estimator(amcostestimate_function estimator);

void register_access_method();

}  // namespace winnow

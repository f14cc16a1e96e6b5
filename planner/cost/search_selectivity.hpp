// Estimates the share of a table's rows that a search matches, from the index's dictionaries.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

// For the two arguments of a bound search operator.
Selectivity search_selectivity(PlannerInfo* root, Oid op, List* arguments);

}  // namespace winnow

// Estimates the share of a table's rows that a search matches, from the index's dictionaries.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

// For words that are not known yet. It is on the low side so that a prepared statement tends to
// its generic plan: the same scan suits rare and common words, and planning costs as much as a
// short search.
inline constexpr Selectivity kUnknownSearch = 0.001;

// For the two arguments of a bound search operator.
Selectivity search_selectivity(PlannerInfo* root, Oid op, List* arguments);

}  // namespace winnow

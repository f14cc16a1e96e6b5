// Custom Scan (Winnow Window): aggregates OVER () without a pass over the table's rows.
//
// Its first child is an aggregate of the table or join, whose one row it appends to each row of its
// second. That yields the rows in whatever order the query wants, and only as they are asked for.
// Where a search scan of the same index does so, it is handed the matches that were counted.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/extensible.h"
}

namespace winnow {

inline constexpr const char* kWindowScanName = "Winnow Window";

extern const CustomScanMethods kWindowScanMethods;

}  // namespace winnow

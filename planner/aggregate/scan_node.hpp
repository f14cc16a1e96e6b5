// Custom Scan (Winnow Aggregate) as the executor and EXPLAIN call it.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/extensible.h"
}

namespace winnow {

inline constexpr const char* kAggregateScanName = "Winnow Aggregate";

extern const CustomScanMethods kAggregateScanMethods;

}  // namespace winnow

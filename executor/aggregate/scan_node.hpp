// Custom Scan (Winnow Aggregate) as the executor and EXPLAIN call it.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/extensible.h"
}

namespace winnow {

class AggregateScan;

inline constexpr const char* kAggregateScanName = "Winnow Aggregate";

extern const CustomScanMethods kAggregateScanMethods;

// Null for a node of another kind.
AggregateScan* aggregate_scan_of(CustomScanState* node);

}  // namespace winnow

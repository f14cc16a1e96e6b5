// The executor's callbacks for Custom Scan (Winnow Search).
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/extensible.h"
}

namespace winnow {

extern const CustomScanMethods kSearchScanMethods;

// Lets parallel workers read the node, and defines winnow.top_k_algorithm.
void register_search_scan();

}  // namespace winnow

// The executor's callbacks for Custom Scan (Winnow Search).
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/extensible.h"
}

namespace winnow {

class SearchScan;

extern const CustomScanMethods kSearchScanMethods;

// Null for a node of another kind.
SearchScan* search_scan_of(CustomScanState* node);

// Lets parallel workers read the node, and defines winnow.top_k_algorithm.
void register_search_scan();

}  // namespace winnow

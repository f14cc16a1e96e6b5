// What EXPLAIN says of a search scan. PostgreSQL adds the quals that were not pushed down.
#pragma once

#include "executor/search/search_scan.hpp"

namespace winnow {

void explain_search_scan(const SearchScan& scan, const PlanState* node, List* ancestors,
                         ExplainState* output);

}  // namespace winnow

// Prints a filter template for EXPLAIN.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/plannodes.h"
#include "utils/relcache.h"
struct ExplainState;
}

namespace winnow {

// It shows what the index evaluates, which may be less than the query's conditions or spelled
// otherwise. Columns are named from the index, so the plan needs no Var for them. Plain C.
const char* filter_text(Relation index, const List* filter, const List* values, Plan* plan,
                        List* ancestors, ExplainState* explain);

}  // namespace winnow

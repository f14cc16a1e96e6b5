// Evaluates the array that the planner makes of `column IN (subquery)`. All of this is plain C.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/execnodes.h"
}

namespace winnow {

// Whether the expression is such an array.
bool is_subquery_list(const Node* expression);

// Runs the subquery. If no rescan can change its rows, `*state` becomes one that recalls them.
Datum evaluate_subquery_list(ExprState** state, ExprContext* context);

}  // namespace winnow

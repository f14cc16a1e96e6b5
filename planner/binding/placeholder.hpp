// Has a bound score computed at its table's scan, where the index can supply it.
//
// A placeholder does that, and carries the value up through joins, aggregates and windows. Only the
// planner can number one. So binding wraps the score in one more call of winnow.score, whose
// support function makes the placeholder where it can. The score has the same value without.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

Node* mark_for_the_scan(Node* score);
bool is_marked_score(const FuncExpr* call);

// For a marked score that the planner is simplifying. `root` may be null.
Node* place_score(PlannerInfo* root, const FuncExpr* marked);

}  // namespace winnow

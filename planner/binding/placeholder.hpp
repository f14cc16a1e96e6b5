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

// A view may have a score that the statement does not read. So one that cannot be computed is bound
// to the reason, which is an error only when the planner comes to it.
Node* refused_score(const char* detail, const char* hint);

// Whether it is either of these.
bool is_marked_score(const FuncExpr* call);

// For a marked score that the planner is simplifying. `root` may be null.
Node* place_score(PlannerInfo* root, const FuncExpr* marked);

}  // namespace winnow

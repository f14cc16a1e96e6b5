// Replaces a call of winnow.score with the ScoreCall that it stands for.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

// Null to leave the call as it is. Plain C.
Node* rewrite_score(PlannerInfo* root, FuncExpr* call);

// What to say of a call that no table's search gives a meaning. Plain C.
[[noreturn]] void report_nothing_to_score();

}  // namespace winnow

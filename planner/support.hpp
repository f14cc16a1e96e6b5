// What the support functions of searches, scores and snippets all do. Plain C.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

// `simplify` returns what takes the call's place, or null to leave it.
Datum answer_planner(FunctionCallInfo fcinfo, Node* (*simplify)(PlannerInfo*, FuncExpr*));

}  // namespace winnow

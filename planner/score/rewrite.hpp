// Replaces a call of winnow.score with the ScoreCall that it stands for.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

// Null to leave the call as it is. Plain C.
Node* rewrite_score(PlannerInfo* root, FuncExpr* call);

// Whether the node is a call of winnow.score(column, query).
bool is_score_of_a_query(Node* node);

// For such a call, which is simplified, of a column that comes from a subquery or an outer query:
// it is scored from the row. `root` must not be wrong. Null if no one table's column is behind it.
FuncExpr* bind_score_of_a_query(PlannerInfo* root, const FuncExpr* call);

// What to say of a call that no table's search gives a meaning. Plain C.
[[noreturn]] void report_nothing_to_score();

}  // namespace winnow

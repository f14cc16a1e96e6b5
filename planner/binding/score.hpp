// Binds winnow.score to its searches and to the table whose word counts it uses.
#pragma once

#include "planner/binding/conditions.hpp"

namespace winnow {

// For a call of winnow.score in either form, or of winnow.bound_score, with its defaults filled in.
// Null if it has no searches, or is bound already.
Node* bind_score(const FuncExpr* call, Site site);

Node* zero_score();

}  // namespace winnow

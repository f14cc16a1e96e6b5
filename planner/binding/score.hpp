// Binds winnow.score to its searches and to the table whose word counts it uses.
#pragma once

#include "planner/binding/conditions.hpp"

namespace winnow {

// For a call of winnow.score or winnow.explain_score in any form, with its defaults filled in.
// Null if it has no searches, or is bound already.
Node* bind_score(const FuncExpr* call, Site site);

// Whether it is winnow.bound_score or winnow.bound_explanation.
bool lists_its_searches(const FuncExpr* call);

Node* zero_score();

}  // namespace winnow

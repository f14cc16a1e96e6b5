// Binds winnow.snippet to the searches that it is to show.
#pragma once

#include "planner/binding/conditions.hpp"

namespace winnow {

// A call of winnow.highlight(column, queries, fields, ...), for one with its defaults filled in.
// Null if the column's table has no searches, or only negated ones and `may_mark_nothing` is false.
Node* bind_snippet(const FuncExpr* call, Site site, bool may_mark_nothing);

}  // namespace winnow

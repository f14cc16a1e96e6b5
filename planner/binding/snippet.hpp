// Binds winnow.snippet, winnow.snippets and winnow.match_positions to the searches that they show.
// Their other arguments tell which form of winnow.highlight each becomes.
#pragma once

#include "planner/binding/conditions.hpp"

namespace winnow {

bool has_own_query(const FuncExpr* call);

// A call of winnow.highlight(column, queries, fields, ...), for one with its defaults filled in.
// Null if the column's table has no searches, or only negated ones and `may_mark_nothing` is false.
Node* bind_snippet(const FuncExpr* call, Site site, bool may_mark_nothing);

}  // namespace winnow

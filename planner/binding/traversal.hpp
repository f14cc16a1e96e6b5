// Goes through every expression of a query and its subqueries, knowing where each stands.
#pragma once

#include "planner/binding/conditions.hpp"

namespace winnow {

// Returns what takes a call's place, or null to keep it.
using CallRewriter = Node* (*)(Node* call, Site site, bool null_is_false);

// May turn a function in FROM into a subquery.
using FunctionInliner = void (*)(RangeTblEntry* function, Level* level);

// A call's arguments are rewritten before it, and FROM before what reads it. The queries stay where
// they are. `inliner` may be null.
void rewrite_calls(Level* level, CallRewriter rewriter, FunctionInliner inliner);

}  // namespace winnow

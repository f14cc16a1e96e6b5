// Rewrites the CASE and COALESCE in which applications put optional filters, as AND and OR of
// conditions that an index answers. Plain C.
#pragma once

#include "planner/filter/leaf_matcher.hpp"

namespace winnow {

// A condition that is true, false and NULL on the same rows, or null. Each guard comes before
// what it guards, so a value that the original would not evaluate is not evaluated.
Expr* without_conditional(const LeafMatcher& matcher, Node* condition);

}  // namespace winnow

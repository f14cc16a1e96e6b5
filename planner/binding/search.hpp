// Binds a search to the analyzers of its columns, so that every plan analyses the words alike.
#pragma once

#include "planner/binding/level.hpp"

namespace winnow {

// The bound form of a written search. Null for any other node, and for a search that is left to the
// operator itself, such as one in an array column. Where NULL is as good as false, `op ANY(array)`
// becomes one search for any of the elements. Any other result has the node's own type, but that
// the operator's function becomes the operator.
Node* bind_search(Node* node, Level* level, bool null_is_false);

// The winnow.bound_query that `left @@@ query` would get.
Node* bind_query(Node* left, Node* query, Level* level);

}  // namespace winnow

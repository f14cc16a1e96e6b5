// Which analyzer a table's indexes give to a column or an expression. Plain C: it may raise.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/primnodes.h"
}

namespace winnow {

// The options, palloc'd, of its first entry in the first valid winnow index; "" if it has
// none. The expression's Vars are as an index has them, with varno 1, and it is simplified. Adds to
// `dependencies` the indexes whose renaming could change the answer.
char* table_analyzer(Oid table, Node* expression, List** dependencies);

// Without casts between types that are stored alike, and without COLLATE.
Node* strip_relabeling(Node* expression);

// For a search whose column leads to no table's index. `is_array` says that it has text[] on the
// left.
[[noreturn]] void report_unknown_analyzer(bool is_array);

}  // namespace winnow

// Tells by which columns the rows of a table in FROM differ. Plain C.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/parsenodes.h"
}

namespace winnow {

// Its columns, less FirstLowInvalidHeapAttributeNumber. Null unless it holds for all of the rows.
Bitmapset* primary_key_of(const RangeTblEntry* entry);

// Whether the expressions include that key of `entry`, the table with that number.
bool include_primary_key(const List* expressions, const RangeTblEntry* entry, int number);

}  // namespace winnow

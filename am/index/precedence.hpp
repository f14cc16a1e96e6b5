// The order of a table's winnow indexes, of which the first that has a column names its analyzer.
//
// Two indexes are rivals if they give one column or expression another analyzer, k1 or b. Each
// index that has a rival has the option `precedence`, and no two rivals have the same. So the order
// is in the indexes' definitions, and it does not matter in which order they are made again. The
// earlier rival needs its number too: without one it could not be told, in a restore, from a new
// index.
//
// All of this is plain C: it may raise.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/pg_list.h"
#include "utils/relcache.h"
}

namespace winnow {

// The OIDs of the table's valid indexes of any winnow access method, partitioned ones too. They are
// by `precedence`, and those without it follow by name. It opens and locks none of them.
List* indexes_by_precedence(Relation table);

// The same with those that are not valid.
List* all_winnow_indexes(Relation table);

// Numbers the table's rivals in the order that they have.
void pin_precedence(Relation table);

// Puts a new index where its option says, or else last. One that a partition gets from its parent
// follows the partition's own, in the parent's order.
void place_new_index(Relation table, Relation index);

// After ALTER INDEX. The index goes before any other of its number.
void place_altered_index(Relation table, Oid index);

}  // namespace winnow

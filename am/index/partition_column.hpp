// Keeps the option partition_by a name that CREATE INDEX would take, so that a dump restores.
// Plain C: it may raise.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "utils/relcache.h"
}

namespace winnow {

// Raises if the option names no column that segments can be split by.
void check_partition_column(Relation index);

// Gives the option its column's present name, or resets it if it has none. A column of the table
// may just have been renamed from `old_name` to `new_name`.
void follow_partition_column(Oid index, const char* old_name = nullptr,
                             const char* new_name = nullptr);

}  // namespace winnow

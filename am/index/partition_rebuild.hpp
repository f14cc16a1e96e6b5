// Keeps the options of a partition's index, which need not be its parent's, while ALTER COLUMN TYPE
// drops it and makes it again from the parent's definition. Plain C: it may raise.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "utils/relcache.h"
}

namespace winnow {

// Just before the index is dropped.
void remember_partition_options(Oid index);

// Before a new index is built. False if it takes the place of no such index.
bool restore_partition_options(Relation index);

}  // namespace winnow

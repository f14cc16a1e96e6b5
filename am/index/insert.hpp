// aminsert: appends a row to the pending list, and sees to the seal and the merges that follow.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "access/genam.h"
}

namespace winnow {

// PostgreSQL calls this directly.
bool insert_row(Relation index, Datum* values, bool* is_null, ItemPointer tid, Relation table,
                IndexUniqueCheck check_unique, bool unchanged, IndexInfo* info);

}  // namespace winnow

// Keeps ANALYZE's sample small. These are PostgreSQL C, and may raise.
//
// A heap's sample holds pointers to its long values, whereas a packed row's are whole once decoded.
// So they are replaced by TOAST pointers that name the table itself, whose access method is then
// asked for them. ANALYZE's snapshot keeps the rows, as it keeps a heap's TOAST values.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "executor/tuptable.h"
#include "utils/relcache.h"
}

namespace winnow {

// The slot has all its values. The pointers are allocated in `memory`, and are valid until the
// transaction ends.
void point_to_long_values(TupleTableSlot* slot, MemoryContext memory);

// The callback relation_fetch_toast_slice.
void fetch_sampled_value(Relation table, Oid number, int32 bytes, int32 offset, int32 length,
                         varlena* result);

}  // namespace winnow

// The tuple table slot of a columnar table. It wraps a buffer slot, which heap's routines fill, and
// decodes a packed row only when a value is asked for. These are PostgreSQL C, and may raise.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "executor/tuptable.h"
#include "utils/relcache.h"
}

namespace winnow {

extern const TupleTableSlotOps kColumnarSlot;

// The buffer slot inside, whose tuple may be a stub.
BufferHeapTupleTableSlot* heap_slot_of(TupleTableSlot* slot);

// Follows a call that was given the buffer slot: takes the row that it found, or clears the slot.
bool take_heap_row(TupleTableSlot* slot, Relation table, bool found);

// Promises that the slot's rows are for ANALYZE's sample, where sample.hpp applies.
void mark_as_sample(TupleTableSlot* slot);

// Promises that only these attributes of the next rows, a set as pull_varattnos() makes it, will be
// looked at. The others may then read as NULL. It does nothing to a slot of another kind.
void read_only_columns(TupleTableSlot* slot, const Bitmapset* attributes);

}  // namespace winnow

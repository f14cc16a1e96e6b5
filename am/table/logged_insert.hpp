// Tells logical decoding of a row that is inserted as a stub. These are PostgreSQL C, and may
// raise.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "access/htup.h"
#include "executor/tuptable.h"
#include "storage/block.h"
#include "utils/relcache.h"
}

namespace winnow {

// The slot's row with every value inline, or null if it is too long for a WAL record.
HeapTuple row_to_log(TupleTableSlot* slot);

// `empty_block` is kept from one call to the next, and starts as InvalidBlockNumber.
void log_inserted_row(Relation table, HeapTuple row, BlockNumber* empty_block);

}  // namespace winnow

// Removes or marks rows of a TOAST relation at once, outside any transaction. These are PostgreSQL
// C, and may raise.
#pragma once

#include <span>

#include "am/pg/boundary.hpp"

extern "C" {
#include "storage/itemptr.h"
#include "utils/relcache.h"
}

namespace winnow {

// Nobody may need the rows any more, whatever their snapshot.
void remove_chunks(Relation toast, std::span<const ItemPointerData> chunks);

// A frozen row has no use for its command id, so that can hold a note, which takes neither space
// nor a transaction id to write. It starts as 0.
void write_note(Relation toast, const ItemPointerData& chunk, uint32_t note);

}  // namespace winnow

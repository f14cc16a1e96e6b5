// Removes rows of a TOAST relation at once, outside any transaction.
#pragma once

#include <span>

#include "am/pg/boundary.hpp"

extern "C" {
#include "storage/itemptr.h"
#include "utils/relcache.h"
}

namespace winnow {

// Nobody may need the rows any more, whatever their snapshot. This is PostgreSQL C, and may raise.
void remove_chunks(Relation toast, std::span<const ItemPointerData> chunks);

}  // namespace winnow

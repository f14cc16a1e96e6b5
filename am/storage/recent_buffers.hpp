// Pins a page in the buffer where this backend last found it, without searching the buffer table.
#pragma once

#include "am/storage/block.hpp"

namespace winnow {

// The same as ReadBuffer to everything but the clock: statistics and eviction see no difference.
PinnedBlock pin_recent_block(Relation relation, BlockNumber block);

}  // namespace winnow

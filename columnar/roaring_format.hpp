// Checks bytes in Roaring's portable format. CRoaring's own reader only keeps within its input: it
// takes unsorted values and false counts, on which later calls overrun their buffers.
#pragma once

#include "columnar/page.hpp"

namespace winnow {

// Throws IndexCorrupted unless `bytes` is exactly one well-formed bitmap.
void check_roaring_format(Bytes bytes);

}  // namespace winnow

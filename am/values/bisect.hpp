// Binary search among stored integers.
#pragma once

#include <cstdint>

namespace winnow {

// Holds one past either end of int64.
using Wide = __int128;

// The first value of [low, high] for which `holds`, which is false and then true; or high + 1.
template <class Predicate>
Wide bisect(Wide low, Wide high, Predicate holds) {
  for (++high; low < high;) {
    const Wide middle = low + (high - low) / 2;
    if (holds(static_cast<int64_t>(middle))) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

}  // namespace winnow

// What a searched value is.
#pragma once

#include <cstdint>

namespace winnow {

// The values are stored.
enum class TextShape : uint8_t {
  Plain = 0,  // one string
  Array = 1,  // any number of them
  Json = 2,   // any number, each under a path
};

}  // namespace winnow

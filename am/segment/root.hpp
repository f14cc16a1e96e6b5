// What the writer and the reader of a segment's top agree on.
#pragma once

#include "am/segment/field_top.hpp"

namespace winnow {

// The root page has this, and then the run of the top. Segments of several versions can share an
// index.
struct RootHeader {
  static constexpr uint32_t kMagic = 0x67655357;  // "WSeg"
  // A segment without terms or sections has the first version, so that 0.1.0 reads all that it can.
  static constexpr uint16_t kFirstVersion = 1;
  static constexpr uint16_t kVersion = 2;

  uint32_t magic = kMagic;
  uint16_t version = kFirstVersion;
  uint16_t complement = UINT16_MAX - version;  // tells another version from damage
};
static_assert(sizeof(RootHeader) == 8);

inline uint8_t type_code(FieldSpec field) {
  return static_cast<uint8_t>(field.kind) << 2 | static_cast<uint8_t>(posting_detail(field));
}

}  // namespace winnow

// What a segment stores for each column of its index. Like all of am/segment/, this is portable
// code.
#pragma once

#include <cstdint>
#include <vector>

namespace winnow {

// The index column's position, from 0.
using FieldId = uint16_t;

enum class FieldKind : uint8_t {
  Text,        // terms with frequencies, lengths and optional positions
  Integer,     // a column of order-preserving integers
  Keyword,     // one byte string a row: terms, and a column of their ordinals in byte order
  KeywordSet,  // any number of byte strings a row: terms only
};

struct FieldSpec {
  FieldKind kind;
  bool positions = false;

  bool operator==(const FieldSpec&) const = default;
};

using Schema = std::vector<FieldSpec>;

}  // namespace winnow

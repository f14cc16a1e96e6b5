// Reads a regular expression into a tree. It has no back references or look-around, which is what
// lets it be matched in linear time.
#pragma once

#include <cstdint>
#include <limits>
#include <string_view>
#include <vector>

namespace winnow {

struct CharacterRange {
  char32_t first;
  char32_t last;
};

struct Regex {
  enum class Kind : uint8_t {
    Character,  // one in `ranges`, which are sorted and disjoint
    Sequence,   // of `children`
    Choice,     // between `children`
    Repeat,     // its one child, from `min` to `max` times
  };
  static constexpr uint32_t kUnbounded = std::numeric_limits<uint32_t>::max();

  Kind kind = Kind::Sequence;
  uint32_t min = 0;
  uint32_t max = 0;
  std::vector<CharacterRange> ranges;
  std::vector<Regex> children;
};

// Terms are case-folded, so a letter in the pattern stands for its folded form too.
Regex parse_regex(std::string_view pattern);

}  // namespace winnow

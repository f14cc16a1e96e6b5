// What analysis produces.
#pragma once

#include <cstdint>
#include <string_view>

namespace winnow {

struct Token {
  std::string_view term;  // never empty; valid only as long as whoever made the token says
  uint32_t position;      // never decreases; a dropped word leaves a gap; synonyms share one
  uint32_t begin;         // the bytes of the analysed text that the token came from
  uint32_t end;
};

}  // namespace winnow

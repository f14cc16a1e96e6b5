// A text's length in one byte, on Lucene's scale: exact up to 40, then rounded down to four
// significant bits above an offset of 24.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace winnow {

inline constexpr uint32_t kNormOffset = 24;

constexpr uint8_t norm_of_length(uint64_t length) {
  if (length < kNormOffset + 16) return static_cast<uint8_t>(length);
  const uint64_t excess = std::min<uint64_t>(length, INT32_MAX) - kNormOffset;
  const auto dropped_bits = static_cast<uint32_t>(std::bit_width(excess)) - 4;
  return static_cast<uint8_t>(kNormOffset + dropped_bits * 8 + (excess >> dropped_bits));
}

constexpr uint32_t length_of_norm(uint8_t norm) {
  if (norm < kNormOffset + 16) return norm;
  const uint32_t code = norm - kNormOffset;
  return kNormOffset + ((8 + code % 8) << (code / 8 - 1));
}

// How many low bits of a length's excess over the offset its norm does not tell.
constexpr uint32_t bits_lost_by(uint8_t norm) {
  return norm < kNormOffset + 16 ? 0 : (norm - kNormOffset) / 8 - 1;
}

static_assert(length_of_norm(norm_of_length(40)) == 40 && length_of_norm(norm_of_length(41)) == 40);
static_assert(norm_of_length(UINT64_MAX) == 255 && length_of_norm(255) == 2013265944);

}  // namespace winnow

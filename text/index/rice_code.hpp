// Writes the parts of a Rice code: a bit string of the values' low bits, and a unary string of the
// rest, in which each value is that many zeros and then a one. The parts lie apart, so counting
// ones finds any value, and the sum of those before it. kernels.hpp reads them.
#pragma once

#include <cstdint>
#include <span>

#include "columnar/bit_packing.hpp"
#include "columnar/byte_stream.hpp"

namespace winnow {

// The best split for values with this sum. It leaves the unary string under three bits a value.
constexpr uint32_t rice_low_bits(uint64_t sum, size_t count) {
  return bits_needed(sum / count / 2);
}

// Of low(i) for each i below `count`, which fits in `bits`.
template <class Low>
void put_bit_string(ByteWriter& out, size_t count, uint32_t bits, Low low) {
  if (bits == 0) return;
  const size_t size = bit_string_bytes(count, bits);
  uint8_t* at = out.extend(size + sizeof(uint64_t));
  uint64_t word = 0;
  uint32_t filled = 0;
  for (size_t i = 0; i < count; ++i) {
    word |= uint64_t{low(i)} << filled;
    std::memcpy(at, &word, sizeof word);
    filled += bits;
    at += filled / 8;
    word >>= filled & ~7U;
    filled %= 8;
  }
  out.drop_last(sizeof word);
}

// Of high(i) for each i below `count`. With their ones, they take at most `most_bits`.
template <class High>
void put_unary(ByteWriter& out, size_t count, size_t most_bits, High high) {
  const size_t room = (most_bits / 64 + 1) * sizeof(uint64_t);
  uint8_t* const words = out.extend(room);
  uint64_t word = 0;
  size_t one = SIZE_MAX;
  for (size_t i = 0; i < count; ++i) {
    const size_t next = one + 1 + high(i);
    word = (word & -uint64_t{(next ^ one) < 64}) | uint64_t{1} << next % 64;
    std::memcpy(words + next / 64 * sizeof word, &word, sizeof word);
    one = next;
  }
  out.drop_last(room - (one / 8 + 1));
}

}  // namespace winnow

#include "columnar/bit_packing.hpp"

namespace winnow {
namespace {

template <class T>
void pack(const T* values, size_t count, unsigned bits, uint8_t* out) {
  if (bits == 0) return;
  uint64_t word = 0;
  unsigned filled = 0;
  for (size_t i = 0; i < count; ++i) {
    const uint64_t value = values[i];
    word |= value << filled;
    filled += bits;
    if (filled >= 64) {
      std::memcpy(out, &word, sizeof word);
      out += sizeof word;
      filled -= 64;
      word = filled == 0 ? 0 : value >> (bits - filled);
    }
  }
  if (filled > 0) std::memcpy(out, &word, (filled + 7) / 8);
}

}  // namespace

void pack_bits(const uint32_t* values, size_t count, unsigned bits, uint8_t* out) {
  pack(values, count, bits, out);
}

void pack_bits(const uint64_t* values, size_t count, unsigned bits, uint8_t* out) {
  pack(values, count, bits, out);
}

}  // namespace winnow

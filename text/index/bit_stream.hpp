// Numbers of differing widths, one after another in a little-endian string of bits.
#pragma once

#include <bit>
#include <cstdint>

#include "columnar/bit_packing.hpp"
#include "columnar/byte_stream.hpp"

namespace winnow {

class BitWriter {
 public:
  // `value` fits in `bits`, which is at most 32.
  void put(uint64_t value, uint32_t bits) {
    if (size_ / 8 + sizeof last_ > bytes_.size()) bytes_.resize(2 * bytes_.size() + 64);
    last_ |= value << size_ % 8;
    std::memcpy(&bytes_[size_ / 8], &last_, sizeof last_);
    last_ >>= (size_ % 8 + bits) / 8 * 8;
    size_ += bits;
  }

  // Exp-Golomb, for a value below 2^31: low_bits + 1 bits up to 2^low_bits, and then two more for
  // each doubling.
  void put_small(uint32_t value, uint32_t low_bits) {
    const uint64_t shifted = value + (uint64_t{1} << low_bits);
    const uint32_t bits = bits_needed(shifted) - 1;
    put(uint64_t{1} << (bits - low_bits), bits - low_bits + 1);
    put(shifted ^ uint64_t{1} << bits, bits);
  }

  Bytes bytes() const { return {bytes_.data(), bit_string_bytes(size_, 1)}; }
  void clear() { size_ = last_ = 0; }

 private:
  std::vector<uint8_t> bytes_;
  size_t size_ = 0;    // in bits
  uint64_t last_ = 0;  // those that do not yet fill a byte
};

class BitReader {
 public:
  BitReader() = default;
  // Eight bytes after these can be read.
  explicit BitReader(Bytes bytes) : bytes_(bytes.data()), end_(bytes.size() * 8) {}

  uint32_t get(uint32_t bits) {
    const uint64_t word = bit_string_word(bytes_, 1, at_);
    check_stored((at_ += bits) <= end_, "a value runs past its end");
    return static_cast<uint32_t>(word & ((uint64_t{1} << bits) - 1));
  }

  uint32_t get_small(uint32_t low_bits) {
    const uint32_t doublings = std::countr_zero(bit_string_word(bytes_, 1, at_));
    check_stored(doublings + low_bits <= 31, "a number is too large");
    get(doublings + 1);
    return (1U << (doublings + low_bits)) + get(doublings + low_bits) - (1U << low_bits);
  }

 private:
  const uint8_t* bytes_ = nullptr;
  size_t at_ = 0;
  size_t end_ = 0;
};

}  // namespace winnow

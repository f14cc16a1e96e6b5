#include "text/index/packed_positions.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "columnar/bit_packing.hpp"
#include "text/analysis/token.hpp"

namespace winnow {
namespace {

constexpr uint32_t kExtentShift = 5;  // in the byte of widths
constexpr uint64_t kWordBits = 56;    // that one load is sure to give

// The low bits that make the split form smallest, and how many bits the unary parts then take.
std::pair<uint32_t, uint64_t> choose_split(std::span<const uint32_t> entries,
                                           std::span<const uint32_t> frequencies) {
  const auto sum_of_lasts = [&](uint32_t shift) {
    uint64_t sum = 0;
    size_t end = 0;
    for (const uint32_t frequency : frequencies) {
      sum += first_position(entries[(end += frequency) - 1]) >> shift;
    }
    return sum;
  };
  const uint32_t low_bits = bits_needed(sum_of_lasts(0) / entries.size() / 2);
  return {low_bits, entries.size() + sum_of_lasts(low_bits)};
}

// False if positions go backwards, as they do in a text of more than 2^29 of them.
bool write_highs(std::span<const uint32_t> entries, std::span<const uint32_t> frequencies,
                 uint32_t low_bits, uint64_t size, uint8_t* out) {
  uint64_t start = 0;
  for (const uint32_t frequency : frequencies) {
    uint32_t previous = 0;
    for (const uint32_t entry : entries.first(frequency)) {
      const uint32_t high = first_position(entry) >> low_bits;
      const uint64_t bit = start++ + high;
      if (high < previous || bit >= size) return false;
      out[bit / 8] |= 1U << bit % 8;
      previous = high;
    }
    start += previous;
    entries = entries.subspan(frequency);
  }
  return true;
}

void write_lows(std::span<const uint32_t> entries, uint32_t low_bits, uint32_t extent_bits,
                ByteWriter& out) {
  out.put_byte(static_cast<uint8_t>(low_bits | extent_bits << kExtentShift));
  const uint32_t bits = low_bits + extent_bits;
  std::array<uint32_t, kBlockValues> lows;  // which fill whole bytes
  for (size_t first = 0; bits > 0 && first < entries.size(); first += lows.size()) {
    const size_t count = std::min(lows.size(), entries.size() - first);
    for (size_t i = 0; i < count; ++i) {
      const uint32_t entry = entries[first + i];
      lows[i] = (entry & ((1U << low_bits) - 1)) << extent_bits | entry >> kPositionBits;
    }
    pack_bits(lows.data(), count, bits, out.extend(bit_string_bytes(count, bits)));
  }
}

}  // namespace

uint32_t pack_positions(std::span<const uint32_t> entries, std::span<const uint32_t> frequencies,
                        ByteWriter& out) {
  uint32_t all = 1;
  for (const uint32_t entry : entries) all |= entry;
  const uint32_t plain_bits = bits_needed(all);
  const uint32_t extent_bits = bits_needed(all >> kPositionBits);
  const size_t plain_bytes = bit_string_bytes(entries.size(), plain_bits);
  const auto [best_low_bits, best_high_bits] = choose_split(entries, frequencies);

  out.clear();
  if (extent_bits == 0 &&
      plain_bytes <= 2 + bit_string_bytes(entries.size(), best_low_bits) + best_high_bits / 8) {
    pack_bits(entries.data(), entries.size(), plain_bits, out.extend(plain_bytes));
    return plain_bits;
  }
  const auto write_split = [&](uint32_t low_bits, uint64_t high_bits) {
    out.clear();
    write_lows(entries, low_bits, extent_bits, out);
    return write_highs(entries, frequencies, low_bits, high_bits,
                       out.extend(bit_string_bytes(high_bits, 1)));
  };
  if (!write_split(best_low_bits, best_high_bits)) write_split(kPositionBits, entries.size());
  return kSplitPositions;
}

void PositionReader::open(Bytes packed, uint32_t position_bits, uint64_t count) {
  ByteReader in(packed);
  is_split_ = position_bits == kSplitPositions;
  const uint32_t widths = is_split_ ? in.get_byte() : position_bits;
  low_bits_ = widths % (1U << kExtentShift);
  extent_bits_ = widths >> kExtentShift;
  check_stored(!is_split_ || (low_bits_ <= kPositionBits && extent_bits_ <= 32 - kPositionBits),
               "a block's positions are malformed");
  const size_t low_bytes = bit_string_bytes(count, low_bits_ + extent_bits_);
  check_stored(low_bytes <= in.remaining(), "a block has fewer positions than occurrences");
  lows_ = in.get_bytes(low_bytes).data();
  highs_ = in.get_bytes(in.remaining());
  check_stored(!is_split_ || count <= highs_.size() * 8,
               "a block has fewer positions than occurrences");
  entry_ = bit_ = 0;
}

inline uint64_t PositionReader::high_bits_at(uint64_t bit) const {
  check_stored(bit < highs_.size() * 8, "a block has fewer positions than occurrences");
  return bit_string_word(highs_.data(), 1, bit) & ((uint64_t{1} << kWordBits) - 1);
}

inline void PositionReader::skip_to(uint64_t entry) {
  while (entry_ < entry) {
    uint64_t word = high_bits_at(bit_);
    if (const uint64_t ones = std::popcount(word); entry_ + ones < entry) {
      entry_ += ones;
      bit_ += kWordBits;
      continue;
    }
    while (++entry_ < entry) word &= word - 1;
    bit_ += std::countr_zero(word) + 1;
  }
}

void PositionReader::read(uint64_t first, std::span<uint32_t> entries) {
  const uint32_t bits = low_bits_ + extent_bits_;
  if (!is_split_) {
    for (uint32_t& entry : entries) entry = bit_string_value(lows_, bits, first++);
    return;
  }
  skip_to(first);
  uint64_t base = bit_;
  uint64_t word = high_bits_at(base);
  for (size_t i = 0; i < entries.size(); ++i, word &= word - 1) {
    while (word == 0) word = high_bits_at(base += kWordBits);
    const uint64_t high = base + std::countr_zero(word) - bit_ - i;
    const uint32_t low = bit_string_value(lows_, bits, first + i);
    const uint32_t extent = low & ((1U << extent_bits_) - 1);
    entries[i] =
        static_cast<uint32_t>(high << low_bits_) | low >> extent_bits_ | extent << kPositionBits;
  }
}

}  // namespace winnow

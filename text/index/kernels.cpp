// Compiled once for each instruction set, which brings its own ways to count and find bits.
#include "text/index/kernels.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "columnar/bit_packing.hpp"
#include "columnar/doc_set.hpp"
#include "columnar/simd/lanes.hpp"
#include "text/analysis/token.hpp"

namespace winnow::WINNOW_SET {
namespace {

// Calls visit(first bit, word) with the bits outside the range cleared, while it returns true.
template <class Visit>
void for_each_word(const uint8_t* words, uint32_t from, uint32_t to, Visit visit) {
  const auto word_at = [words](uint32_t bit) {
    uint64_t word;
    std::memcpy(&word, words + bit / 8, sizeof word);
    return word;
  };
  uint32_t bit = from / 64 * 64;
  uint64_t word = word_at(bit) & UINT64_MAX << from % 64;
  for (; bit + 64 < to; bit += 64, word = word_at(bit)) {
    if (!visit(bit, word)) return;
  }
  visit(bit, word & UINT64_MAX >> (bit + 64 - to));
}

WINNOW_KERNEL uint32_t count_between(const uint8_t* words, uint32_t from, uint32_t to) {
  uint32_t count = 0;
  for_each_word(words, from, to, [&](uint32_t /*bit*/, uint64_t word) {
    count += std::popcount(word);
    return true;
  });
  return count;
}

// Eight at a time whether they are there or not, since a branch on each would be mispredicted.
WINNOW_KERNEL uint32_t list_bits(const uint8_t* words, uint32_t from, uint32_t to, uint32_t base,
                                 uint32_t limit, uint32_t* out) {
  uint32_t count = 0;
  for_each_word(words, from, to, [&](uint32_t bit, uint64_t word) {
    uint32_t* next = out + count;
    count += std::popcount(word);
    do {
      for (int i = 0; i < 8; ++i, word &= word - 1) *next++ = base + bit + std::countr_zero(word);
    } while (word != 0);
    return count <= limit;
  });
  return count;
}

#ifdef WINNOW_ARCH
// Two vector comparisons take the place of a binary search: one picks a row of 16, one searches it.
class BlockSearch {
 public:
  explicit BlockSearch(const uint32_t* block) : block_(block) {
    for (uint32_t row = 0; row < kRowDocs; ++row) {
      row_ends_[row] = row < kRows ? block[row * kRowDocs + kRowDocs - 1] : kNoDoc;
    }
  }

  uint32_t lower_bound(uint32_t doc) const {
    const uint32_t first = count_below<std::max(kRows, kLanes)>(row_ends_, doc) * kRowDocs;
    return first + count_below<kRowDocs>(block_ + first, doc);
  }

 private:
  static constexpr uint32_t kRowDocs = 16;
  static constexpr uint32_t kRows = kBlockValues / kRowDocs;

  // Docs are below 2^31, so the sign of a difference tells the order.
  template <uint32_t kCount>
  static uint32_t count_below(const uint32_t* values, uint32_t doc) {
    uint32_t below = 0;
    for (uint32_t i = 0; i < kCount; i += kLanes) {
      const Lanes signs = (Lanes::load_unaligned(values + i) - Lanes(doc)) >> 31;
      below += std::popcount(to_bits(signs == Lanes(1)));
    }
    return below;
  }

  const uint32_t* block_;
  uint32_t row_ends_[kRowDocs];
};
#else
struct BlockSearch {
  uint32_t lower_bound(uint32_t doc) const {
    return std::lower_bound(block, block + kBlockValues, doc) - block;
  }

  const uint32_t* block;
};
#endif

WINNOW_KERNEL uint32_t find_docs(const uint32_t* block, const uint32_t* docs, uint32_t count,
                                 DocInBlock* out) {
  const BlockSearch search{block};
  size_t found = 0;
  for (uint32_t which = 0; which < count; ++which) {
    const uint32_t doc = docs[which];
    const uint32_t index = search.lower_bound(doc);
    out[found] = {static_cast<uint8_t>(which), static_cast<uint8_t>(index)};
    found += block[index] == doc ? 1 : 0;
  }
  return found;
}

// Neighbours often share a word, and each would wait for the store before it. Two runs do not.
WINNOW_KERNEL void set_bits(const uint32_t* docs, uint32_t count, uint64_t* window) {
  const auto set = [window](uint32_t doc) {
    window[doc / 64 % kWindowWords] |= uint64_t{1} << doc % 64;
  };
  const uint32_t half = count / 2;
  for (uint32_t i = 0; i < half; ++i) {
    set(docs[i]);
    set(docs[half + i]);
  }
  if (count % 2 != 0) set(docs[count - 1]);
}

// For each one in a byte, how many zeros come before it.
alignas(16) constexpr auto kZerosBefore = [] {
  std::array<std::array<uint16_t, 8>, 256> table{};
  for (uint32_t byte = 0; byte < table.size(); ++byte) {
    for (uint32_t ones = 0, bits = byte; bits != 0; ++ones, bits &= bits - 1) {
      table[byte][ones] = static_cast<uint16_t>(std::countr_zero(bits) - ones);
    }
  }
  return table;
}();

// A byte at a time, whose sums overwrite the spare ones of the byte before.
struct UnarySums {
  bool read(const uint8_t* unary, size_t size, uint32_t count) {
    using Row [[gnu::vector_size(16)]] = uint16_t;
    sums[0] = 0;
    uint32_t ones = 0;
    for (size_t at = 0; ones < count && at < size; ++at) {
      Row row;
      std::memcpy(&row, &kZerosBefore[unary[at]], sizeof row);
      row += static_cast<uint16_t>(at * 8 - ones);
      std::memcpy(&sums[1 + ones], &row, sizeof row);
      ones += std::popcount(uint32_t{unary[at]});
    }
    return ones >= count;
  }

  uint16_t sums[1 + kBlockValues + 8];  // of the values before each
};

WINNOW_KERNEL bool add_unary_sums(const uint8_t* unary, size_t size, uint32_t count, uint32_t shift,
                                  uint32_t* docs) {
  UnarySums values;
  if (!values.read(unary, size, count)) return false;
  for (size_t i = 0; i < count; ++i) docs[i] += uint32_t{values.sums[i + 1]} << shift;
  return true;
}

WINNOW_KERNEL bool unpack_unary(const uint8_t* unary, size_t size, uint32_t count, uint32_t* out) {
  UnarySums values;
  if (!values.read(unary, size, count)) return false;
  for (size_t i = 0; i < count; ++i) out[i] = values.sums[i + 1] - values.sums[i];
  return true;
}

// The place of the one that has `rank` ones before it. Older AMD processors take hundreds of cycles
// for the instruction that would do this.
uint32_t select_in_word(uint64_t word, uint64_t rank) {
  constexpr uint64_t kBytes = 0x0101010101010101;
  uint64_t counts = word - (word >> 1 & 0x55 * kBytes);
  counts = (counts & 0x33 * kBytes) + (counts >> 2 & 0x33 * kBytes);
  const uint64_t sums = ((counts + (counts >> 4)) & 0x0F * kBytes) * kBytes;
  const uint32_t bit = std::countr_zero((sums + (0x7F - rank) * kBytes) & 0x80 * kBytes) - 7;
  rank -= sums << 8 >> bit & 0xFF;
  return bit + rank + kZerosBefore[word >> bit & 0xFF][rank];
}

// The bit at which value `index` begins, or one past the string. It searches from byte `at`, before
// which lie `ones`, and leaves both for the next search. Four words take no branch.
uint64_t start_of_value(const uint8_t* unary, size_t size, uint64_t index, size_t& at,
                        uint64_t& ones) {
  if (index <= ones) at = ones = 0;
  if (index == 0) return 0;
  for (; at < size; at += 32) {
    const auto word_at = [&](size_t word) { return bit_string_word(unary + at, 64, word); };
    const uint64_t rank = index - 1 - ones;
    uint64_t sum = 0;
    uint64_t before = 0;
    size_t word = 0;
    for (size_t i = 0; i < 4; ++i) {
      const uint64_t count = std::popcount(word_at(i));
      const uint64_t is_passed = (sum += count) <= rank ? 1 : 0;
      before += count & -is_passed;
      word += is_passed;
    }
    if (word < 4) return at * 8 + word * 64 + select_in_word(word_at(word), rank - before) + 1;
    ones += sum;
  }
  return size * 8;
}

// Moves past the value that begins at `bit`, or else past the string.
uint64_t take_value(const uint8_t* unary, size_t size, uint64_t& bit) {
  constexpr uint32_t kWordBits = 56;  // that one load is sure to give
  const uint64_t start = bit;
  for (; bit < size * 8; bit += kWordBits) {
    const uint32_t zeros = std::countr_zero(bit_string_word(unary, 1, bit));
    if (zeros < kWordBits) [[likely]] {
      bit += zeros;
      break;
    }
  }
  return bit++ - start;
}

WINNOW_KERNEL Occurrences find_occurrences(const uint8_t* unary, size_t size, uint32_t index) {
  size_t at = 0;
  uint64_t ones = 0;
  const uint64_t first = start_of_value(unary, size, index, at, ones);
  uint64_t end = first;
  take_value(unary, size, end);
  return {static_cast<uint32_t>(first), end <= size * 8 ? static_cast<uint32_t>(end - first) : 0};
}

WINNOW_KERNEL bool read_positions(PositionSteps& steps, uint64_t first, size_t count,
                                  uint32_t* entries) {
  uint64_t bit =
      start_of_value(steps.highs, steps.high_bytes, first, steps.passed_bytes, steps.passed_ones);
  const PositionSteps in = steps;
  uint32_t position = 0;
  for (size_t i = 0; i < count; ++i) {
    const auto high = static_cast<uint32_t>(take_value(in.highs, in.high_bytes, bit));
    const uint32_t low = bit_string_value(in.lows, in.low_bits + in.extent_bits, first + i);
    position += high << in.low_bits | low >> in.extent_bits;
    const uint32_t extent = (low & ((1U << in.extent_bits) - 1)) | in.shared_extent;
    entries[i] = first_position(position) | extent << kPositionBits;
  }
  return bit <= in.high_bytes * 8;
}

}  // namespace

const PostingKernels kPostingKernels{count_between,    list_bits,      find_docs,
                                     set_bits,         add_unary_sums, unpack_unary,
                                     find_occurrences, read_positions};

}  // namespace winnow::WINNOW_SET

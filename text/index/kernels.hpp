// The kernels behind bitmap postings and unary strings (rice_code.hpp). Bit ranges are
// [from, to), in whole words that may be unaligned. kPageSlack bytes follow a unary string.
#pragma once

#include <cstddef>
#include <cstdint>

#include "columnar/simd/instruction_set.hpp"

namespace winnow {

// How far past its limit list_bits may write.
inline constexpr uint32_t kListBitsSlack = 72;

struct DocInBlock {
  uint8_t which;  // of the docs that were looked for
  uint8_t index;  // in the block
};

// Where a doc's occurrences lie among those of its block.
struct Occurrences {
  uint32_t first;
  uint32_t count;
};

// See packed_positions.hpp.
struct PositionSteps {
  const uint8_t* lows;
  const uint8_t* highs;
  size_t high_bytes;
  uint32_t low_bits;
  uint32_t extent_bits;
  uint32_t shared_extent;
  size_t passed_bytes;  // of the highs, by the last read
  uint64_t passed_ones;
};

struct PostingKernels {
  uint32_t (*count_between)(const uint8_t* words, uint32_t from, uint32_t to);

  // Writes `base` plus the number of each set bit, and counts them. It gives up once past `limit`.
  uint32_t (*list_bits)(const uint8_t* words, uint32_t from, uint32_t to, uint32_t base,
                        uint32_t limit, uint32_t* out);

  // Looks for each doc in a block that is padded with kNoDoc and does not end before it.
  uint32_t (*find_docs)(const uint32_t* block, const uint32_t* docs, uint32_t count,
                        DocInBlock* out);

  // The docs ascend, within one window.
  void (*set_bits)(const uint32_t* docs, uint32_t count, uint64_t* window);

  // The rest return false, or no occurrences, if the string has too few values.

  // For the `count` docs of a block. The first adds to each the sum of the values up to its own,
  // shifted.
  bool (*add_unary_sums)(const uint8_t* unary, size_t size, uint32_t count, uint32_t shift,
                         uint32_t* docs);
  bool (*unpack_unary)(const uint8_t* unary, size_t size, uint32_t count, uint32_t* out);

  // In a string of frequencies less one.
  Occurrences (*find_occurrences)(const uint8_t* unary, size_t size, uint32_t index);

  bool (*read_positions)(PositionSteps& steps, uint64_t first, size_t count, uint32_t* entries);
};

WINNOW_KERNEL_TABLE(PostingKernels, kPostingKernels, posting_kernels)

}  // namespace winnow

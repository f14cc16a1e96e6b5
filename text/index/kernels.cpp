// Compiled once for each instruction set, which brings its own ways to count and find bits.
#include "text/index/kernels.hpp"

#include <bit>

#include "columnar/doc_set.hpp"
#include "columnar/simd/lanes.hpp"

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

WINNOW_KERNEL uint32_t count_bits(const uint8_t* words, uint32_t from, uint32_t to) {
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

}  // namespace

const PostingKernels kPostingKernels{count_bits, list_bits, set_bits};

}  // namespace winnow::WINNOW_SET

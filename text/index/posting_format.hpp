// The stored form of a posting list. docs/segment-format.md tells the whole of it.
#pragma once

#include <array>
#include <cstdint>

#include "columnar/bit_packing.hpp"
#include "columnar/doc_set.hpp"
#include "columnar/unit_stream.hpp"

namespace winnow {

inline constexpr uint32_t kBlockDocs = kBlockValues;
inline constexpr uint32_t kGroupBlocks = 32;
inline constexpr uint32_t kGroupDocs = kBlockDocs * kGroupBlocks;

// A bitmap's page holds whole windows.
inline constexpr size_t kWindowBytes = kWindowDocs / 8;
inline constexpr size_t kBitmapStride = kPageBytes / kWindowBytes * kWindowBytes;

constexpr size_t bitmap_bytes(DocId doc_count) {
  return (size_t{doc_count} + kWindowDocs - 1) / kWindowDocs * kWindowBytes;
}

// Several lists are read in turns, a few lines at a time, which the processor's own prefetcher does
// not follow. Asking for bytes past the page's end does no harm.
inline void prefetch(const uint8_t* bytes, size_t size) {
  constexpr size_t kLineBytes = 64;
  for (size_t at = 0; at < size; at += kLineBytes) __builtin_prefetch(bytes + at);
}

// For each of some postings, one of the pairs has at least its frequency and at most its norm. That
// bounds their scores whatever the average length, k1 and b come to be.
struct Impacts {
  static constexpr size_t kPairs = 4;
  static constexpr uint8_t kAnyFrequency = 255;

  std::array<uint8_t, kPairs> frequencies;
  std::array<uint8_t, kPairs> norms;
};

// Describes a group of blocks, with the address of their own entries; or a block, whose entry is
// stored so only in the first format. See skip_list.hpp.
struct [[gnu::packed]] SkipEntry {
  DocId last_doc;
  uint32_t address_low;
  uint16_t address_high;
  Impacts impacts;

  Address address() const { return Address(uint64_t{address_high} << 32 | address_low); }
};
static_assert(sizeof(SkipEntry) == 18);

// A block is this header, the gaps between its docs (unless the list has a bitmap), its frequencies
// less one, its norms (if the list has them), and perhaps the gaps' high parts. In the first format
// it ends with its positions or the Run that holds them.
struct BlockHeader {
  static constexpr uint32_t kFirstUnaryCode = 32;  // a lower one is the frequencies' width
  static constexpr uint32_t kMaxUnaryBytes = 128 - kFirstUnaryCode;
  static constexpr uint32_t kMinNormBits = 5;

  uint32_t gap_bits = 0;  // 0 to 31
  bool gaps_are_rice = false;
  uint32_t frequency_bits = 0;  // 0 to 30
  uint32_t unary_bytes = 0;     // of the frequencies, where they are no bit string
  uint32_t norm_bits = 8;
  bool positions_are_blob = false;

  // Only in the first format.
  uint32_t position_bits = 0;  // 1 to 32
  bool positions_inline = false;

  uint16_t encode() const {
    const uint32_t code = unary_bytes > 0 ? kFirstUnaryCode + unary_bytes - 1 : frequency_bits;
    return gap_bits | uint32_t{gaps_are_rice} << 5 | code << 6 | (norm_bits - kMinNormBits) << 13 |
           uint32_t{positions_are_blob} << 15;
  }
  static BlockHeader decode(uint16_t bits) {
    const uint32_t code = bits >> 6 & 127U;
    return {.gap_bits = bits & 31U,
            .gaps_are_rice = (bits & 32U) != 0,
            .frequency_bits = code < kFirstUnaryCode ? code : 0,
            .unary_bytes = code < kFirstUnaryCode ? 0 : code - kFirstUnaryCode + 1,
            .norm_bits = kMinNormBits + (bits >> 13 & 3U),
            .positions_are_blob = bits >> 15 != 0};
  }
  static BlockHeader decode_first_format(uint16_t bits) {
    return {.gap_bits = bits & 31U,
            .frequency_bits = bits >> 5 & 31U,
            .position_bits = (bits >> 10 & 31U) + 1,
            .positions_inline = bits >> 15 != 0};
  }
};

// The locator of a list of one block is a tiny list, or else twice the block's address and then its
// positions' address. In the first format it is the block, or else this and the block's address.
inline constexpr uint16_t kBlockElsewhere = 0xFFFF;

// The locator of a longer list is a byte of these, the Run of its groups' entries, and its bitmap.
inline constexpr uint8_t kListHasBitmap = 1;
inline constexpr uint8_t kListHasNorms = 2;

}  // namespace winnow

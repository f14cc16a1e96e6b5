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

// For each of some postings, one of the pairs has at least its frequency and at most its norm. That
// bounds their scores whatever the average length, k1 and b come to be.
struct Impacts {
  static constexpr size_t kPairs = 4;
  static constexpr uint8_t kAnyFrequency = 255;

  std::array<uint8_t, kPairs> frequencies;
  std::array<uint8_t, kPairs> norms;
};

// Describes a block, or a group of blocks, whose address is that of their own entries.
struct [[gnu::packed]] SkipEntry {
  DocId last_doc;
  uint32_t address_low;
  uint16_t address_high;
  Impacts impacts;

  Address address() const { return Address(uint64_t{address_high} << 32 | address_low); }
};
static_assert(sizeof(SkipEntry) == 18);

// A block is this header, the gaps between its docs (unless the list has a bitmap), its frequencies
// less one, its norms (if the list has them), and its positions or the Run that holds them.
struct BlockHeader {
  uint32_t gap_bits;        // 0 to 31
  uint32_t frequency_bits;  // 0 to 30
  uint32_t position_bits;   // 1 to 32: see packed_positions.hpp
  bool positions_inline;

  uint16_t encode() const {
    return gap_bits | frequency_bits << 5 | (position_bits - 1) << 10 |
           uint32_t{positions_inline} << 15;
  }
  static BlockHeader decode(uint16_t code) {
    return {code & 31U, code >> 5 & 31U, (code >> 10 & 31U) + 1, code >> 15 != 0};
  }
};

// The locator of a list of one block is that block, or else this in place of a header and then the
// block's address.
inline constexpr uint16_t kBlockElsewhere = 0xFFFF;

// The locator of a longer list is a byte of these, the Run of its groups' entries, and its bitmap.
inline constexpr uint8_t kListHasBitmap = 1;
inline constexpr uint8_t kListHasNorms = 2;

}  // namespace winnow

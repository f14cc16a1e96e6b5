// The positions of one block of postings, doc after doc, in either of two forms.
//
// The plain form is a bit string of them. In it every position is as wide as the longest doc needs.
// The split form is Elias and Fano's, for each doc: a byte with two widths, a bit string of the
// positions' low bits and their tokens' extents, and then in unary how much the rest of each
// position exceeds that of the one before in its doc. Either lets a phrase read one doc's positions
// without decoding the others.
#pragma once

#include <cstdint>
#include <span>

#include "columnar/byte_stream.hpp"

namespace winnow {

// As a block's `position_bits`, this stands for the split form.
inline constexpr uint32_t kSplitPositions = 32;

// Takes entries as in token.hpp, and how many each doc has. Returns the block's `position_bits`.
uint32_t pack_positions(std::span<const uint32_t> entries, std::span<const uint32_t> frequencies,
                        ByteWriter& out);

class PositionReader {
 public:
  // The block has `count` entries. kPageSlack bytes after `packed` can be read.
  void open(Bytes packed, uint32_t position_bits, uint64_t count);

  // A doc's entries, from the block's entry `first`. Docs are read in order, or the same one again.
  void read(uint64_t first, std::span<uint32_t> entries);

 private:
  uint64_t high_bits_at(uint64_t bit) const;
  void skip_to(uint64_t entry);

  const uint8_t* lows_ = nullptr;
  uint32_t low_bits_ = 0;
  uint32_t extent_bits_ = 0;
  bool is_split_ = false;
  Bytes highs_;
  uint64_t entry_ = 0;  // whose high part begins at `bit_`
  uint64_t bit_ = 0;
};

}  // namespace winnow

// The positions of one block of postings, doc after doc. A phrase reads one doc's without decoding
// the others.
//
// They are a byte with a width and a code for the tokens' extents, and then a Rice code of the
// steps from each position to the next in its doc. Extents that differ lie below the steps' low
// bits. In the first format they are a plain bit string, as wide as the longest doc needs.
#pragma once

#include <cstdint>
#include <span>

#include "columnar/byte_stream.hpp"
#include "text/analysis/token.hpp"
#include "text/index/kernels.hpp"

namespace winnow {

// An entry as in token.hpp, with the distance from `previous` in place of its position.
constexpr uint32_t step_to(uint32_t entry, uint32_t previous) {
  return first_position(entry - previous) | entry >> kPositionBits << kPositionBits;
}

// Each doc's first step is from 0.
void pack_positions(std::span<const uint32_t> steps, ByteWriter& out);

class PositionReader {
 public:
  // The block has `count` entries. `packed` may go on past them, and kPageSlack bytes follow it.
  void open(Bytes packed, uint64_t count);
  void open_plain(Bytes packed, uint32_t bits, uint64_t count);

  // A doc's entries, from the block's entry `first`. It is quickest in ascending order.
  void read(uint64_t first, std::span<uint32_t> entries) {
    if (steps_.highs == nullptr) return read_plain(first, entries);
    check_stored(posting_kernels().read_positions(steps_, first, entries.size(), entries.data()),
                 "a block has fewer positions than occurrences");
  }

 private:
  void read_plain(uint64_t first, std::span<uint32_t> entries) const;

  PositionSteps steps_{};  // a plain string has no highs
};

}  // namespace winnow

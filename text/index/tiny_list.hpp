// A posting list that lies whole in its term's dictionary entry, as most do. No part of it is
// rounded up to a byte.
//
// It is a one bit; the first doc; for each further doc, its gap's width and the gap; for each doc,
// its frequency and its norm; the tokens' extent, and whether they differ; and the steps between
// positions, in a code that suits the doc's length and frequency.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "columnar/doc_set.hpp"
#include "text/index/bit_stream.hpp"

namespace winnow {

inline constexpr uint32_t kMaxTinyDocs = 32;

inline bool is_tiny_list(Bytes locator) { return !locator.empty() && locator[0] % 2 != 0; }

// `frequencies` and `steps` (see packed_positions.hpp) are empty in a list that lacks them. `norms`
// are the field's.
void write_tiny_list(std::span<const DocId> docs, std::span<const uint32_t> frequencies,
                     std::span<const uint32_t> steps, Bytes norms, DocId doc_count, BitWriter& out);

class TinyList {
 public:
  // The locator must outlive this.
  void open(Bytes locator, bool has_frequencies, DocId doc_count, std::span<DocId> docs);

  // Bit strings of 32 and of 8 bits a doc. The frequencies are less one.
  const uint8_t* frequencies() const { return reinterpret_cast<const uint8_t*>(extra_.data()); }
  const uint8_t* norms() const { return norms_.data(); }

  // Sets `entries` to those of one doc.
  void read_positions(uint32_t index, std::vector<uint32_t>& entries) const;

 private:
  BitReader positions_;
  bool has_one_token_;
  // With room for the load that reads the last.
  std::array<uint32_t, kMaxTinyDocs + 1> extra_;
  std::array<uint8_t, kMaxTinyDocs + 7> norms_;
};

}  // namespace winnow

// Finds the docs in a range whose terms' bounds add up to a threshold, without scoring any.
//
// Most docs that match a query have one of its terms, and most hits have several. Adding a bound to
// a byte for each posting is a tenth of the work of scoring it, and leaves few docs to score.
#pragma once

#include <array>
#include <span>

#include "columnar/page.hpp"
#include "text/search/scorer.hpp"

namespace winnow {

class BoundSieve {
 public:
  static constexpr DocId kMaxDocs = 32768;
  // Each bound is rounded up to a unit, so more terms would leave a byte too few for the rest.
  static constexpr size_t kMaxTerms = 64;

  // No doc will get more than `term_count` bounds, or bounds that add up to more than
  // `total_bound`.
  void start(DocId begin, DocId end, double total_bound, size_t term_count);
  DocId begin() const { return begin_; }
  DocId end() const { return end_; }

  // Docs within the range.
  void add_docs(std::span<const DocId> docs, double bound);
  // Words of a bitmap, from the doc `first` on. Each overlaps the range.
  void add_bits(DocId first, Bytes words, double bound);
  // The set's members, in a segment of `doc_count` docs.
  void add_set(DocSet& set, DocId doc_count, double bound);

  // Replaces `hits` with the docs that may reach `min_score`, which is positive, each scoring 0.
  void drain(double min_score, Hits& hits);

 private:
  static constexpr size_t kBytes = kMaxDocs + 256;

  uint8_t units_above(double bound) const { return static_cast<uint8_t>(bound * scale_) + 1; }

  DocId begin_ = 0;
  DocId end_ = 0;
  DocId base_ = 0;  // the doc of the first byte
  double scale_ = 0;
  std::array<uint8_t, kBytes> sums_{};
};

}  // namespace winnow

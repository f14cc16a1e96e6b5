#include "text/search/bound_sieve.hpp"

#include <algorithm>

#include "text/search/kernels.hpp"

namespace winnow {

void BoundSieve::start(DocId begin, DocId end, double total_bound, size_t term_count) {
  begin_ = begin;
  end_ = end;
  base_ = begin / 64 * 64;
  scale_ = static_cast<double>(UINT8_MAX - term_count) / total_bound;
}

void BoundSieve::add_docs(std::span<const DocId> docs, double bound) {
  scoring_kernels().sieve_docs(docs.data(), docs.size(), base_, units_above(bound), sums_.data());
}

void BoundSieve::add_bits(DocId first, Bytes words, double bound) {
  scoring_kernels().sieve_bits(words.data(), words.size() / sizeof(uint64_t), units_above(bound),
                               sums_.data() + (first - base_));
}

void BoundSieve::add_set(DocSet& set, DocId doc_count, double bound) {
  Window window;
  for (DocId from = base_; from < end_; from = window.start + kWindowDocs) {
    window.fill(window_start(from), doc_count);
    set.restrict(window);
    const size_t first = (from - window.start) / 64;
    const size_t last = std::min((end_ - window.start + 63) / 64, kWindowWords);
    const auto* const words = reinterpret_cast<const uint8_t*>(&window.words[first]);
    add_bits(from, {words, (last - first) * sizeof(uint64_t)}, bound);
  }
}

void BoundSieve::drain(double min_score, Hits& hits) {
  const auto least = static_cast<uint8_t>(std::clamp(min_score * scale_, 1.0, 255.0));
  const size_t size = (size_t{end_} - base_ + 255) / 256 * 256;
  hits.resize(0);
  std::array<DocId, kWindowDocs + 1> survivors;
  for (size_t at = 0; at < size; at += kWindowDocs) {
    const DocId* first = survivors.data();
    const DocId* last =
        first + scoring_kernels().drain_sieve(&sums_[at], std::min<size_t>(size - at, kWindowDocs),
                                              least, base_ + at, survivors.data());
    // A bitmap's first and last words reach past the range.
    while (first < last && *first < begin_) ++first;
    while (first < last && last[-1] >= end_) --last;
    const size_t known = hits.size();
    hits.resize(known + (last - first));
    std::copy(first, last, hits.docs().begin() + static_cast<ptrdiff_t>(known));
  }
  std::fill(hits.scores().begin(), hits.scores().end(), 0);
}

}  // namespace winnow

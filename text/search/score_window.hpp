// Combines the hits of several scorers within one window of docs.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "text/search/scorer.hpp"

namespace winnow {

class ScoreWindow {
 public:
  void add(Hits& hits) {
    combine(hits, [](double a, double b) { return a + b; });
  }
  void keep_best(Hits& hits) {
    combine(hits, [](double a, double b) { return std::max(a, b); });
  }

  // Appends the docs that score at least `min_score`, and leaves the window empty.
  void drain(DocId start, double min_score, Hits& out) {
    size_t size = out.size();
    out.resize(size + combined_);
    DocId* const docs = out.docs().data();
    double* const scores = out.scores().data();
    for (; used_words_ != 0; used_words_ &= used_words_ - 1) {
      const uint32_t word = std::countr_zero(used_words_);
      for (uint64_t bits = std::exchange(words_[word], 0); bits != 0; bits &= bits - 1) {
        const uint32_t slot = word * 64 + std::countr_zero(bits);
        const double score = std::exchange(scores_[slot], 0);
        docs[size] = start + slot;
        scores[size] = score;
        size += score >= min_score ? 1 : 0;
      }
    }
    out.resize(size);
    combined_ = 0;
  }

 private:
  template <class Combine>
  void combine(Hits& hits, Combine with) {
    const double* score = hits.scores().data();
    uint64_t used_words = used_words_;
    for (const DocId doc : hits.docs()) {
      const uint32_t slot = doc % kWindowDocs;
      scores_[slot] = with(scores_[slot], *score++);
      words_[slot / 64] |= uint64_t{1} << slot % 64;
      used_words |= uint64_t{1} << slot / 64;
    }
    used_words_ = used_words;
    combined_ = std::min<size_t>(combined_ + hits.size(), kWindowDocs);
  }

  std::array<double, kWindowDocs> scores_{};
  std::array<uint64_t, kWindowWords> words_{};
  uint64_t used_words_ = 0;
  size_t combined_ = 0;  // at least the number of bits set
};

}  // namespace winnow

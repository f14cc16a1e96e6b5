// BM25, written once, so that an index and a single row give a score the same bits.
#pragma once

#include <array>
#include <cstdint>

#include "text/search/statistics.hpp"

namespace winnow {

double inverse_doc_frequency(uint64_t docs, uint64_t doc_frequency);

// The part of the formula that depends on a doc's length: k1 * (1 - b + b * length / average).
class LengthPenalty {
 public:
  explicit LengthPenalty(const FieldStatistics& statistics);

  float operator[](uint8_t norm) const { return by_norm_[norm]; }

 private:
  std::array<float, 256> by_norm_;
};

// One term's or phrase's score, as a function of its frequency and the doc's norm.
//
// Every step is monotonic even after rounding, so the score of a bound on the inputs is a bound on
// the score. The last step rounds to a grid, which is as coarse as the doubles just above `grid`, a
// power of two that no sum of the query's scores reaches. Such sums are therefore exact, and an
// algorithm may add in whatever order suits it.
struct Bm25 {
  const LengthPenalty* penalty;
  float weight;  // boost * idf * (k1 + 1)
  double grid;
  double lift = 0;  // added to each score; it lies on the grid

  // Lower is better.
  static float ratio_of(float length_penalty, uint32_t frequency) {
    return length_penalty / static_cast<float>(static_cast<int32_t>(frequency));
  }
  float ratio(uint32_t frequency, uint8_t norm) const {
    return ratio_of((*penalty)[norm], frequency);
  }
  double score_of_ratio(float ratio) const {
    return (static_cast<double>(weight / (1 + ratio)) + (grid + lift)) - grid;
  }
  double score(uint32_t frequency, uint8_t norm) const {
    return score_of_ratio(ratio(frequency, norm));
  }
};

}  // namespace winnow

#include "text/search/bm25.hpp"

#include <algorithm>
#include <cmath>

#include "text/index/norm.hpp"

namespace winnow {
namespace {

constexpr std::array<float, 256> kLengthOfNorm = [] {
  std::array<float, 256> lengths{};
  for (size_t norm = 0; norm < lengths.size(); ++norm) {
    lengths[norm] = static_cast<float>(length_of_norm(norm));
  }
  return lengths;
}();

}  // namespace

double inverse_doc_frequency(uint64_t docs, uint64_t doc_frequency) {
  const auto with_term = static_cast<double>(doc_frequency);
  const auto without = static_cast<double>(docs - std::min(docs, doc_frequency));
  return std::log1p((without + 0.5) / (with_term + 0.5));
}

LengthPenalty::LengthPenalty(const FieldStatistics& statistics) {
  const double average = statistics.tokens == 0 ? 1
                                                : static_cast<double>(statistics.tokens) /
                                                      static_cast<double>(statistics.docs);
  const float fixed = statistics.k1 * (1 - statistics.b);
  const auto per_token = static_cast<float>(statistics.k1 * statistics.b / average);
  for (size_t norm = 0; norm < by_norm_.size(); ++norm) {
    by_norm_[norm] = fixed + per_token * kLengthOfNorm[norm];
  }
}

}  // namespace winnow

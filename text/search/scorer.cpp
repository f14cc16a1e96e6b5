#include "text/search/scorer.hpp"

#include "text/search/kernels.hpp"

namespace winnow {

void Hits::keep_from(double min_score) {
  size_ = scoring_kernels().select_hits(docs_.data(), scores_.data(), size_, min_score,
                                        docs_.data(), scores_.data());
}

}  // namespace winnow

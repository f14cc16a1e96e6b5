// Compiled once for each instruction set. The formula is Bm25's own, in loops shaped for the
// compiler's vectoriser: table look-ups first, since gathers are slow, and then the arithmetic.
#include "text/search/kernels.hpp"

#include <algorithm>
#include <bit>

#include "columnar/simd/lanes.hpp"

namespace winnow::WINNOW_SET {
namespace {

WINNOW_KERNEL void score_block(const Bm25& term, const uint32_t* extra_occurrences,
                               const uint8_t* norms, size_t count, double* scores) {
  const Bm25 bm25 = term;
  float penalties[kBlockDocs];
  for (size_t i = 0; i < count; ++i) penalties[i] = (*bm25.penalty)[norms[i]];
  for (size_t i = 0; i < count; ++i) {
    scores[i] = bm25.score_of_ratio(Bm25::ratio_of(penalties[i], extra_occurrences[i] + 1));
  }
}

WINNOW_KERNEL void bound_blocks(const Bm25& term, const SkipEntry* blocks, size_t count,
                                double* bounds) {
  const Bm25 bm25 = term;
  for (size_t block = 0; block < count; ++block) {
    const Impacts impacts = blocks[block].impacts;
    float ratios[Impacts::kPairs];
    for (size_t i = 0; i < Impacts::kPairs; ++i) {
      const uint32_t frequency = impacts.frequencies[i];
      ratios[i] = bm25.ratio(frequency - 1 < Impacts::kAnyFrequency - 1U ? frequency : INT32_MAX,
                             impacts.norms[i]);
    }
    bounds[block] = bm25.score_of_ratio(*std::min_element(ratios, ratios + Impacts::kPairs));
  }
}

WINNOW_KERNEL size_t select_hits(const DocId* docs, const double* scores, size_t count,
                                 double min_score, DocId* kept_docs, double* kept_scores) {
  size_t kept = 0;
  size_t i = 0;
#ifdef WINNOW_ARCH
  // A score is kept if its difference from the minimum has no sign, which is in every other lane.
  constexpr size_t kStep = 32;
  using Scores = Batch<double>;
  for (; i + kStep <= count; i += kStep) {
    uint64_t signs = 0;
    for (size_t j = 0; j < kStep; j += Scores::size) {
      const Scores excess = Scores::load_unaligned(scores + i + j) - Scores(min_score);
      signs |= uint64_t{to_bits((std::bit_cast<Lanes>(excess) >> 31) == Lanes(1))} << 2 * j;
    }
    for (uint64_t keep = ~signs & 0xAAAAAAAAAAAAAAAA; keep != 0; keep &= keep - 1, ++kept) {
      const size_t from = i + std::countr_zero(keep) / 2;
      kept_docs[kept] = docs[from];
      kept_scores[kept] = scores[from];
    }
  }
#endif
  for (; i < count; ++i) {
    const double score = scores[i];
    kept_docs[kept] = docs[i];
    kept_scores[kept] = score;
    kept += score >= min_score ? 1 : 0;
  }
  return kept;
}

}  // namespace

const ScoringKernels kScoringKernels{score_block, bound_blocks, select_hits};

}  // namespace winnow::WINNOW_SET

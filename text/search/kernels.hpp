// The vector kernels behind ranking. Every instruction set gives the same bits.
#pragma once

#include <cstddef>
#include <cstdint>

#include "columnar/simd/instruction_set.hpp"
#include "text/index/posting_format.hpp"
#include "text/search/bm25.hpp"

namespace winnow {

struct ScoringKernels {
  // These two take at most a block of docs, and a group of blocks.
  void (*score_block)(const Bm25& bm25, const uint32_t* extra_occurrences, const uint8_t* norms,
                      size_t count, double* scores);
  void (*bound_blocks)(const Bm25& bm25, const SkipEntry* blocks, size_t count, double* bounds);

  // Copies the hits that score at least `min_score`, in place if wanted, and counts them.
  size_t (*select_hits)(const DocId* docs, const double* scores, size_t count, double min_score,
                        DocId* kept_docs, double* kept_scores);

  // A sieve has a byte a doc. These add `amount` for each doc less `base`, or for each set bit.
  void (*sieve_docs)(const DocId* docs, size_t count, DocId base, uint8_t amount, uint8_t* sieve);
  void (*sieve_bits)(const uint8_t* words, size_t word_count, uint8_t amount, uint8_t* sieve);

  // Writes `base` plus the position of each byte that is at least `least`, counts them, and zeroes
  // the sieve. `size` is a multiple of 256, `least` is not 0, and `docs` has room for one more.
  size_t (*drain_sieve)(uint8_t* sieve, size_t size, uint8_t least, DocId base, DocId* docs);
};

WINNOW_KERNEL_TABLE(ScoringKernels, kScoringKernels, scoring_kernels)

}  // namespace winnow

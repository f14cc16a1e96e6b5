// Scores one posting list, a block at a time.
#pragma once

#include <array>
#include <memory>

#include "text/index/block_cursor.hpp"
#include "text/search/bm25.hpp"
#include "text/search/bound_sieve.hpp"
#include "text/search/scorer.hpp"

namespace winnow {

class TermScorer final : public Scorer {
 public:
  TermScorer(std::shared_ptr<BlockCursor> cursor, Bm25 bm25);

  static size_t memory_for(uint64_t docs) {
    return sizeof(TermScorer) + BlockCursor::memory_for(docs);
  }

  TermScorer* as_term() override { return this; }
  uint64_t cost() const override { return cursor_->doc_count(); }
  double max_score(DocId begin, DocId end) override;
  DocId bound_end(DocId doc) override;
  // A batch comes from one block, and the cursor is left on it.
  DocId next_hits(DocId begin, DocId end, double min_score, Hits& hits) override;
  void probe(std::span<const DocId> docs, double* scores) override;

  // Adds its score to the sum of each of the ascending `docs` that has the term.
  void add_scores(std::span<const DocId> docs, double* sums);

  // The docs [begin, end) of a skip entry, and a bound on their scores.
  struct Stretch {
    float bound;
    DocId begin;
    DocId end;
  };

  // The groups of blocks, and the blocks of one of them. A list of one block is one group.
  std::vector<Stretch> groups();
  void add_blocks(Stretch group, std::vector<Stretch>& out);

  bool has_bitmap() const { return cursor_->has_bitmap(); }
  void prefetch_norms(std::span<const DocId> docs) { cursor_->prefetch_norms(docs); }

  // Adds a bound, at most `max_score`, for each of the term's docs in the sieve's range.
  void add_bounds(BoundSieve& sieve, double max_score);

 private:
  double bound_of(const Impacts& impacts) const;
  bool load_bounds(DocId doc);
  DocId skip_weak_blocks(DocId begin, DocId end, double min_score);
  void score_block();
  template <class Visit>
  void score_found(std::span<const DocId> docs, Visit visit);

  std::shared_ptr<BlockCursor> cursor_;
  Bm25 bm25_;

  // Bounds look ahead of the postings, so they keep their own place in the skip list.
  SkipGroup bounded_group_;
  std::array<double, kGroupBlocks> block_bounds_;

  DocId scored_block_end_ = 0;
  std::array<double, kBlockDocs> scores_;
};

}  // namespace winnow

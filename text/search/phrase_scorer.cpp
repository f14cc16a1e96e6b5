#include "text/search/phrase_scorer.hpp"

#include <algorithm>

#include "text/search/phrase_cursor.hpp"
#include "text/search/term_scorer.hpp"

namespace winnow {
namespace {

// A phrase occurs no more often than any of its terms. So each term, scored with the phrase's
// weight, bounds it: for a block, and then for a doc, before any position is read.
class PhraseScorer final : public Scorer {
 public:
  PhraseScorer(PhraseCursor cursor, Bm25 bm25) : cursor_(std::move(cursor)), bm25_(bm25) {
    for (const auto& term : cursor_.terms()) {
      terms_.push_back(std::make_unique<TermScorer>(term, bm25));
    }
    meets_first_ = terms_.size() > 1 && !terms_[1]->has_bitmap();
  }

  uint64_t cost() const override { return terms_[0]->cost(); }

  double max_score(DocId begin, DocId end) override {
    double bound = terms_[0]->max_score(begin, end);
    for (size_t i = 1; i < terms_.size(); ++i) {
      bound = std::min(bound, terms_[i]->max_score(begin, end));
    }
    return bound;
  }

  DocId bound_end(DocId doc) override { return terms_[0]->bound_end(doc); }

  DocId next_hits(DocId begin, DocId end, double min_score, Hits& hits) override {
    hits.resize(0);
    if (min_score > 0 && !meets_first_) {
      const DocId next = terms_[0]->next_hits(begin, end, min_score, strong_enough_);
      add_hits(strong_enough_.docs(), nullptr, min_score, hits);
      return next;
    }

    // Scoring the rarest term first would rule out nothing, or less than the next term does.
    if (min_score > 0) begin = skip_weak_blocks(begin, end, min_score);
    if (begin >= end) return begin;
    BlockCursor& rarest = *cursor_.terms()[0];
    if (!rarest.seek(begin)) return kNoDoc;
    std::span<const DocId> docs = rarest.docs();
    if (end < rarest.block_end()) docs = docs.first(rarest.lower_bound(end));
    add_hits(docs.subspan(rarest.lower_bound(begin)), docs.data(), std::max(min_score, 0.0), hits);
    return std::min(end, rarest.block_end());
  }

  void probe(std::span<const DocId> docs, double* scores) override {
    check_interrupts();
    for (const DocId doc : docs) {
      *scores++ = cursor_.terms()[0]->contains(doc) ? score(doc, cursor_.find(doc), 0) : kNoMatch;
    }
  }

 private:
  DocId skip_weak_blocks(DocId begin, DocId end, double min_score) {
    while (begin < end) {
      const DocId next = std::min(end, terms_[0]->bound_end(begin));
      if (terms_[0]->max_score(begin, next) >= min_score) break;
      begin = next;
    }
    return begin;
  }

  // Few docs with the rarest term have the next rarest too, so those two meet a block at a time.
  // `block` is the rarest term's, if `docs` lie in it.
  void add_hits(std::span<const DocId> docs, const DocId* block, double min_score, Hits& hits) {
    BlockCursor& second = *cursor_.terms()[std::min<size_t>(1, terms_.size() - 1)];
    std::array<DocInBlock, kBlockDocs> found;
    while (!docs.empty()) {
      check_interrupts();
      const auto [tried, count] = second.find_some(docs, found);
      const std::span<const DocInBlock> with_both(found.data(), count);
      for (const DocInBlock& doc : with_both) {
        if (min_score > 0) terms_[0]->prefetch_norms(docs.subspan(doc.which, 1));
      }
      for (const DocInBlock& doc : with_both) {
        const uint32_t most = cursor_.find(
            docs[doc.which], block != nullptr ? &docs[doc.which] - block : BlockCursor::kAbsent,
            second.has_bitmap() ? BlockCursor::kAbsent : doc.index);
        const double value = score(docs[doc.which], most, min_score);
        if (value >= min_score) hits.push_back(docs[doc.which], value);
      }
      docs = docs.subspan(tried);
    }
  }

  // `most` is what the cursor's find() returned.
  double score(DocId doc, uint32_t most, double min_score) {
    if (most == 0) return kNoMatch;
    if (min_score > 0 && bm25_.score(most, cursor_.norm(doc)) < min_score) return kNoMatch;
    const uint32_t frequency = cursor_.frequency();
    return frequency > 0 ? bm25_.score(frequency, cursor_.norm(doc)) : kNoMatch;
  }

  PhraseCursor cursor_;
  Bm25 bm25_;
  std::vector<std::unique_ptr<TermScorer>> terms_;  // the rarest first
  bool meets_first_;
  Hits strong_enough_;
};

}  // namespace

ScorerPtr phrase_scorer(TermField field, const Query& phrase, Bm25 bm25) {
  if (field.top().detail != PostingDetail::Positions) {
    throw Error(Error::Kind::Internal, "a phrase cannot be ranked without positions");
  }
  std::optional<PhraseCursor> cursor = PhraseCursor::open(field, phrase);
  if (!cursor) return nullptr;
  return std::make_unique<PhraseScorer>(std::move(*cursor), bm25);
}

}  // namespace winnow

#include "text/search/expansion_scorer.hpp"

#include <algorithm>

#include "text/search/expansion_walk.hpp"
#include "text/search/term_scorer.hpp"

namespace winnow {
namespace {

// Most terms of an expansion are in a doc or two. This holds the postings of all that fit one block
// as a single list. A term's weight takes a look-up in every segment, so until one of its docs is
// in the running it has a bound instead, from its doc count in this segment alone.
class RareTermsScorer final : public Scorer {
 public:
  RareTermsScorer(const WeightedQuery& query, const WeightedQuery::Node& leaf)
      : query_(query), leaf_(leaf), bm25_(query.bm25(leaf)) {}

  // Twice over, for room to grow and to sort.
  static size_t memory_for(const TermCursor& term) {
    return 2 * (sizeof(Term) + term.term().size() + term.doc_count() * sizeof(Posting));
  }

  void add(std::string_view term, uint32_t edits, BlockCursor& cursor) {
    const float weight = weight_bound(cursor.doc_count(), edits);
    const std::span<const DocId> docs = cursor.docs();
    for (uint32_t i = 0; i < docs.size(); ++i) {
      const float ratio = bm25_.ratio(cursor.frequency(i), cursor.norm(i, docs[i]));
      postings_.push_back({docs[i], static_cast<uint32_t>(terms_.size()), ratio});
      bound_ = std::max(bound_, score(weight, ratio));
    }
    terms_.push_back({names_.size(), static_cast<uint32_t>(term.size()), edits, weight});
    names_ += term;
  }

  // A radix sort: a three-letter prefix has tens of thousands of these postings.
  void sort(DocId doc_count) {
    constexpr uint32_t kDigitBits = 11;
    constexpr uint32_t kDigitMask = (1U << kDigitBits) - 1;
    std::vector<Posting> sorted(postings_.size());
    for (uint32_t shift = 0; uint64_t{doc_count} >> shift != 0; shift += kDigitBits) {
      check_interrupts();
      std::array<uint32_t, kDigitMask + 1> starts{};
      for (const Posting& posting : postings_) ++starts[posting.doc >> shift & kDigitMask];
      uint32_t total = 0;
      for (uint32_t& start : starts) total += std::exchange(start, total);
      for (const Posting& posting : postings_) {
        sorted[starts[posting.doc >> shift & kDigitMask]++] = posting;
      }
      postings_.swap(sorted);
    }
  }

  uint64_t cost() const override { return postings_.size(); }
  double max_score(DocId /*begin*/, DocId /*end*/) override { return bound_; }

  DocId next_hits(DocId begin, DocId end, double min_score, Hits& hits) override {
    hits.resize(0);
    auto at = first_from(postings_.begin(), begin);
    while (at != postings_.end() && at->doc < end && hits.size() < kBatchDocs) {
      const DocId doc = at->doc;
      const double best = score_doc(at, doc, min_score);
      if (best >= std::max(min_score, 0.0)) hits.push_back(doc, best);
    }
    return at != postings_.end() ? at->doc : kNoDoc;
  }

  void probe(std::span<const DocId> docs, double* scores) override {
    auto at = postings_.begin();
    for (const DocId doc : docs) {
      at = first_from(at, doc);
      *scores++ = score_doc(at, doc, 0);
    }
  }

 private:
  // Short batches let the threshold rise before many weights are looked up.
  static constexpr size_t kBatchDocs = 16;

  struct Term {
    size_t name_begin;
    uint32_t name_size;
    uint32_t edits;
    float weight;
    bool weight_is_exact = false;
  };
  struct Posting {
    DocId doc;
    uint32_t term;
    float ratio;
  };
  using Iterator = std::vector<Posting>::iterator;

  Iterator first_from(Iterator from, DocId doc) {
    return std::partition_point(from, postings_.end(),
                                [doc](const Posting& posting) { return posting.doc < doc; });
  }

  float weight_bound(uint32_t doc_count, uint32_t edits) {
    if (edits > 0) return query_.bm25_bound(leaf_, doc_count, edits).weight;
    float& weight = weight_bounds_[doc_count];
    if (weight == 0) weight = query_.bm25_bound(leaf_, doc_count, 0).weight;
    return weight;
  }

  double score(float weight, float ratio) const {
    return Bm25{bm25_.penalty, weight, bm25_.grid}.score_of_ratio(ratio);
  }

  // Moves past the doc's postings. The result is exact if it is at least `min_score`.
  double score_doc(Iterator& at, DocId doc, double min_score) {
    double best = kNoMatch;
    for (; at != postings_.end() && at->doc == doc; ++at) {
      Term& term = terms_[at->term];
      if (score(term.weight, at->ratio) < min_score) continue;
      if (!std::exchange(term.weight_is_exact, true)) {
        const std::string_view name(names_.data() + term.name_begin, term.name_size);
        term.weight = query_.bm25(leaf_, name, term.edits).weight;
      }
      best = std::max(best, score(term.weight, at->ratio));
    }
    return best;
  }

  const WeightedQuery& query_;
  const WeightedQuery::Node& leaf_;
  Bm25 bm25_;
  std::array<float, kBlockDocs + 1> weight_bounds_{};  // by doc count, with no edit
  std::string names_;
  std::vector<Term> terms_;
  std::vector<Posting> postings_;
  double bound_ = 0;
};

}  // namespace

void add_expansion_scorers(const ScoringContext& context, const WeightedQuery::Node& leaf,
                           std::vector<ScorerPtr>& scorers) {
  const WeightedQuery& query = context.query;
  const TermField field = context.fields(leaf.query->field);
  auto rare = std::make_unique<RareTermsScorer>(query, leaf);
  const std::shared_ptr<Expansion> expansion = query.matcher().expansion(*leaf.query);
  for_each_expansion(field, *expansion, [&](const TermCursor& term, uint32_t edits) {
    if (term.doc_count() <= kBlockDocs) {
      BlockCursor cursor(field, term.entry());
      rare->add(term.term(), edits, cursor);
      context.memory.take(RareTermsScorer::memory_for(term));
    } else {
      scorers.push_back(
          std::make_unique<TermScorer>(std::make_shared<BlockCursor>(field, term.entry()),
                                       query.bm25(leaf, term.term(), edits)));
      context.memory.take(TermScorer::memory_for(term.doc_count()));
    }
    return !context.memory.is_spent();
  });
  if (rare->cost() == 0 || context.memory.is_spent()) return;
  rare->sort(field.top().doc_count);
  scorers.push_back(std::move(rare));
}

}  // namespace winnow

#include "text/search/expansion_scorer.hpp"

#include <algorithm>

#include "text/query/query_shape.hpp"
#include "text/query/typed_word.hpp"
#include "text/search/expansion_walk.hpp"
#include "text/search/term_scorer.hpp"

namespace winnow {
namespace {

using Node = WeightedQuery::Node;

// With more terms than this, it pays to find out which docs are still in the running.
constexpr size_t kFewTerms = 8;

// Most terms of an expansion are in a doc or two. This holds the postings of many as a single list.
// A term's weight takes a look-up in every segment, so until one of its docs is in the running it
// has a bound instead.
class RareTermsScorer final : public Scorer {
 public:
  RareTermsScorer(const WeightedQuery& query, const Node& leaf) : query_(query), leaf_(leaf) {}

  // Twice over, for room to grow and to sort.
  size_t memory_used() const {
    return 2 * (terms_.size() * sizeof(Term) + names_.size() + postings_.size() * sizeof(Posting));
  }

  void add(const TermCursor& term, uint32_t edits, BlockCursor& cursor) {
    const std::span<const DocId> docs = cursor.docs();
    for (uint32_t i = 0; i < docs.size(); ++i) add_posting(term, edits, cursor, i, docs[i]);
  }

  // The same for a list of any length, but only the postings of `docs`.
  void add(const TermCursor& term, uint32_t edits, BlockCursor& cursor, std::span<const DocId> docs,
           const RequiredDocs& required) {
    for (auto next = docs.begin(); next != docs.end() && cursor.seek(*next);) {
      const std::span<const DocId> block = cursor.docs();
      for (uint32_t i = 0; i < block.size(); ++i) {
        if (required.contains(block[i])) add_posting(term, edits, cursor, i, block[i]);
      }
      if (cursor.skip_list() == nullptr) break;
      next = std::lower_bound(next, docs.end(), cursor.block_end());
    }
  }

  // A radix sort: a three-letter prefix has tens of thousands of these postings.
  void sort(DocId doc_count) {
    if (postings_.size() < kBlockDocs) {
      std::ranges::sort(postings_, {}, &Posting::doc);
      return;
    }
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

  // After so many look-ups, it is cheaper to make the others at once.
  static constexpr size_t kSingleLookups = 64;
  static constexpr size_t kMaxLookupsAtOnce = 4096;

  struct Term {
    TermId id;
    size_t name_begin;
    uint32_t name_size;
    uint32_t edits;
    Bm25 bm25;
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

  std::string_view name_of(const Term& term) const {
    return {names_.data() + term.name_begin, term.name_size};
  }

  void add_posting(const TermCursor& term, uint32_t edits, BlockCursor& cursor, uint32_t index,
                   DocId doc) {
    if (terms_.empty() || terms_.back().id != term.id()) {
      terms_.push_back({term.id(), names_.size(), static_cast<uint32_t>(term.term().size()), edits,
                        query_.bm25_bound(leaf_, term.term(), term.doc_count(), edits)});
      names_ += term.term();
    }
    const Bm25& bm25 = terms_.back().bm25;
    const float ratio = bm25.ratio(cursor.frequency(index), cursor.norm(index, doc));
    postings_.push_back({doc, static_cast<uint32_t>(terms_.size() - 1), ratio});
    bound_ = std::max(bound_, bm25.score_of_ratio(ratio));
  }

  void look_up(Term& term) {
    if (++lookups_ == kSingleLookups && leaf_.tiers != nullptr &&
        terms_.size() <= kMaxLookupsAtOnce) {
      std::vector<std::string_view> names;
      names.reserve(terms_.size());
      for (const Term& each : terms_) names.push_back(name_of(each));
      query_.statistics().prefetch(leaf_.query->field, names);
    }
    term.bm25 = query_.bm25(leaf_, name_of(term), term.edits);
    term.weight_is_exact = true;
  }

  // Moves past the doc's postings. The result is exact if it is at least `min_score`.
  double score_doc(Iterator& at, DocId doc, double min_score) {
    double best = kNoMatch;
    for (; at != postings_.end() && at->doc == doc; ++at) {
      Term& term = terms_[at->term];
      if (term.bm25.score_of_ratio(at->ratio) < std::max(min_score, best)) continue;
      if (!term.weight_is_exact) look_up(term);
      best = std::max(best, term.bm25.score_of_ratio(at->ratio));
    }
    return best;
  }

  const WeightedQuery& query_;
  const Node& leaf_;
  std::string names_;
  std::vector<Term> terms_;
  std::vector<Posting> postings_;
  double bound_ = 0;
  size_t lookups_ = 0;
};

// Calls visit(cursor, edits) as for_each_expansion() does, but spares the terms that are too
// rare, or too far from the typed word, to make a doc that is wanted.
template <class Visit>
void for_each_wanted_term(const ScoringContext& context, const Node& leaf, double min_score,
                          Visit visit) {
  const WeightedQuery& query = context.query;
  const TermField field = context.fields(leaf.query->field);
  const auto is_wanted = [&](uint64_t docs, uint32_t edits = 0) {
    return leaf.can_reach(query.most_for(leaf, docs, edits), min_score);
  };
  const std::shared_ptr<Expansion> expansion = query.matcher().expansion(*leaf.query);
  const CommonCompletions* common = query.completions(leaf);
  if (common == nullptr || (has_two_edits(*leaf.query) && is_wanted(UINT64_MAX, 2))) {
    return for_each_expansion(field, *expansion, visit);
  }

  std::optional<std::vector<std::string_view>> listed;
  if (!is_wanted(common->most_other_docs())) {
    listed.emplace();
    for (const auto& [term, docs] : common->terms()) {
      if (is_wanted(docs)) listed->push_back(term);
    }
  } else if (query.completions_are_whole(leaf)) {
    listed = common->all_terms();
  }
  if (!listed) {
    Expansion nearest(within_one_edit(*leaf.query));
    return for_each_expansion(field, nearest, visit);
  }
  TermCursor terms = field.cursor();
  for (const std::string_view term : *listed) {
    const bool is_first = term.data() == listed->front().data();
    if (is_first ? !terms.seek(term) : terms.term() < term && !terms.advance(term)) break;
    if (terms.term() == term && !visit(terms, expansion->match(term).value_or(0))) break;
  }
}

}  // namespace

void add_expansion_scorers(const ScoringContext& context, const Node& leaf, double min_score,
                           std::vector<ScorerPtr>& scorers) {
  const TermField field = context.fields(leaf.query->field);
  auto rare = std::make_unique<RareTermsScorer>(context.query, leaf);
  std::optional<std::span<const DocId>> required;
  size_t terms = 0;
  for_each_wanted_term(context, leaf, min_score, [&](const TermCursor& term, uint32_t edits) {
    if (++terms == kFewTerms + (context.min_score > 0 ? CommonCompletions::kTerms : 0)) {
      required = context.required.list(context.doc_count, context.memory);
    }
    if (required && required->empty()) return false;
    if (required || term.doc_count() <= kBlockDocs) {
      const size_t before = rare->memory_used();
      BlockCursor cursor(field, term.entry());
      if (required) {
        rare->add(term, edits, cursor, *required, context.required);
      } else {
        rare->add(term, edits, cursor);
      }
      context.memory.take(rare->memory_used() - before);
    } else {
      scorers.push_back(
          std::make_unique<TermScorer>(std::make_shared<BlockCursor>(field, term.entry()),
                                       context.query.bm25(leaf, term.term(), edits)));
      context.memory.take(TermScorer::memory_for(term.doc_count()));
    }
    return !context.memory.is_spent();
  });
  if (rare->cost() == 0 || context.memory.is_spent()) return;
  rare->sort(field.top().doc_count);
  scorers.push_back(std::move(rare));
}

}  // namespace winnow

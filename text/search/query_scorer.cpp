#include "text/search/query_scorer.hpp"

#include <algorithm>

#include "text/query/query_shape.hpp"
#include "text/search/best_of_scorer.hpp"
#include "text/search/expansion_scorer.hpp"
#include "text/search/phrase_prefix.hpp"
#include "text/search/phrase_scorer.hpp"
#include "text/search/reading_bounds.hpp"
#include "text/search/term_scorer.hpp"

namespace winnow {
namespace {

using Node = WeightedQuery::Node;

// A scorer that combines others has two or three numbers for each doc of a window.
constexpr size_t kCombinerBytes = size_t{kWindowDocs} * 2 * sizeof(double);

// The plain meaning of a Boolean: its members' scores added up, for the docs that meet its rules.
// Top-k takes the outer Booleans of a query apart into clauses instead, where it can.
class BooleanScorer final : public Scorer {
 public:
  BooleanScorer(const ScoringContext& context, const Node& node, std::vector<ScorerPtr> members)
      : context_(context),
        query_(*node.query),
        lift_(node.lift),
        members_(std::move(members)),
        excluded_(open_any(context, query_.must_not, Approximation::Subset)) {}

  uint64_t cost() const override {
    uint64_t cost = query_.min_should == 0 ? context_.doc_count : 0;
    for (size_t i = query_.must.size(); i < members_.size(); ++i) cost += members_[i]->cost();
    for (size_t i = 0; i < query_.must.size(); ++i) cost = std::min(cost, members_[i]->cost());
    return cost;
  }

  double max_score(DocId begin, DocId end) override {
    check_recursion();
    double sum = lift_;
    for (const ScorerPtr& member : members_) sum += member->max_score(begin, end);
    return sum;
  }

  DocId next_hits(DocId begin, DocId end, double min_score, Hits& hits) override {
    hits.resize(0);
    if (!std::exchange(docs_opened_, true)) {
      docs_ = query_docs(context_, query_, Approximation::Superset);
    }
    if (!docs_ || begin >= context_.doc_count) return kNoDoc;

    Window window;
    window.fill(window_start(begin), context_.doc_count);
    docs_->restrict(window);
    end = std::min(end, window.start + kWindowDocs);
    window.for_each([&](DocId doc) {
      if (doc >= begin && doc < end) hits.push_back(doc, 0);
    });
    probe(hits.docs(), hits.scores().data());
    hits.keep_from(std::max(min_score, 0.0));
    return end < context_.doc_count ? docs_->next_candidate(end) : kNoDoc;
  }

  void probe(std::span<const DocId> docs, double* scores) override {
    check_recursion();
    std::fill_n(scores, docs.size(), lift_);
    probed_.resize(docs.size());
    // A missed `must` takes away more than all the `should`s can give.
    matched_.assign(docs.size(), 0);
    for (size_t m = 0; m < members_.size(); ++m) {
      check_interrupts();
      members_[m]->probe(docs, probed_.data());
      const int64_t if_matched = m < query_.must.size() ? 0 : 1;
      const int64_t if_missed = m < query_.must.size() ? INT32_MIN : 0;
      for (size_t i = 0; i < docs.size(); ++i) {
        scores[i] += std::max(probed_[i], 0.0);
        matched_[i] += probed_[i] != kNoMatch ? if_matched : if_missed;
      }
    }
    for (size_t i = 0; i < docs.size(); ++i) {
      if (matched_[i] < query_.min_should || (excluded_ && excluded_->contains(docs[i]))) {
        scores[i] = kNoMatch;
      }
    }
  }

 private:
  const ScoringContext& context_;
  const Query& query_;
  double lift_;
  std::vector<ScorerPtr> members_;  // every `must`, then each `should` that can match
  DocSetPtr excluded_;
  DocSetPtr docs_;
  bool docs_opened_ = false;
  std::vector<double> probed_;
  std::vector<int64_t> matched_;
};

ScorerPtr boolean_scorer(const ScoringContext& context, const Node& node) {
  const Query& query = *node.query;
  std::vector<ScorerPtr> members;
  for (const Node& child : node.must) {
    if (!members.emplace_back(query_scorer(context, child))) return nullptr;
  }
  for (const Node& child : node.should) {
    if (ScorerPtr scorer = query_scorer(context, child)) members.push_back(std::move(scorer));
  }
  const size_t should_count = members.size() - node.must.size();
  if (should_count < query.min_should) return nullptr;
  if (members.size() == 1 && should_count == query.min_should && query.must_not.empty() &&
      node.lift == 0) {
    return std::move(members[0]);
  }
  context.memory.take(kCombinerBytes);
  return std::make_unique<BooleanScorer>(context, node, std::move(members));
}

// Nested alternatives become one list, so that a single window combines them.
void add_alternatives(const ScoringContext& context, const Node& node, double min_score,
                      std::vector<ScorerPtr>& scorers) {
  check_recursion();
  const Query& query = *node.query;
  if (!node.can_reach(node.most, min_score)) return;
  if (query.kind == Query::Kind::BestOf) {
    for (const Node& child : node.should) add_alternatives(context, child, min_score, scorers);
  } else if (is_expansion(query)) {
    add_expansion_scorers(context, node, min_score, scorers);
  } else if (ScorerPtr scorer = query_scorer(context, node)) {
    scorers.push_back(std::move(scorer));
  }
}

}  // namespace

ScorerPtr leaf_scorer(const FieldLookup& fields, const WeightedQuery& query, const Node& leaf) {
  const TermField field = fields(leaf.query->field);
  if (is_phrase_prefix(*leaf.query)) return phrase_prefix_scorer(field, query, leaf);
  if (leaf.query->kind == Query::Kind::Phrase) {
    return phrase_scorer(field, *leaf.query, query.bm25(leaf));
  }
  const std::optional<TermEntry> entry = field.find(leaf.query->text);
  if (!entry) return nullptr;
  return std::make_unique<TermScorer>(std::make_shared<BlockCursor>(field, *entry),
                                      query.bm25(leaf));
}

ScorerPtr query_scorer(const ScoringContext& context, const Node& node) {
  check_recursion();
  check_interrupts();
  if (context.memory.is_spent()) return nullptr;
  const Query& query = *node.query;
  switch (query.kind) {
    case Query::Kind::Nothing:
      return nullptr;
    case Query::Kind::Term:
    case Query::Kind::Phrase: {
      ScorerPtr scorer = leaf_scorer(context.fields, context.query, node);
      const size_t terms = std::max<size_t>(query.phrase.size(), 1);
      if (scorer) context.memory.take(terms * TermScorer::memory_for(scorer->cost()));
      if (scorer && query.is_prefix) context.memory.take(scorer->cost() * kPhraseHitBytes);
      return scorer;
    }
    case Query::Kind::Everything:  // a Boolean with no rules
    case Query::Kind::Boolean:
      return boolean_scorer(context, node);
    default: {
      std::vector<ScorerPtr> scorers;
      std::function<double()> least_wanted;
      const ReadingBounds* const bounds = context.bounds;
      if (const ReadingBounds::Word* word = bounds != nullptr ? bounds->find(node) : nullptr) {
        const double min_score = context.min_score + bounds->shortfall_beside(*word);
        for (const Node* reading : word->readings)
          add_alternatives(context, *reading, min_score, scorers);
        least_wanted = [bounds, word] { return bounds->least_wanted(*word); };
      } else {
        add_alternatives(context, node, context.min_score, scorers);
      }
      if (scorers.size() > 1) context.memory.take(kCombinerBytes);
      return best_of(std::move(scorers), std::move(least_wanted));
    }
  }
}

}  // namespace winnow

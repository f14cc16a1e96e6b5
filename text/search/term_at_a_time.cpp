#include "text/search/term_at_a_time.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <deque>
#include <numeric>

#include "text/query/query_shape.hpp"
#include "text/search/expansion_walk.hpp"
#include "text/search/term_scorer.hpp"

namespace winnow {
namespace {

using Node = WeightedQuery::Node;

// For the tallies, which only one search of the process has at a time.
constexpr size_t kTallyBytes = 8 << 20;

// Takes a batch of docs with their scores.
using HitSink = std::function<void(std::span<const DocId>, const double*)>;

// A subtree of the query. Without a node, its docs are found but not scored.
struct Part {
  const Query* query;
  const Node* node;
  Approximation approximation;
};

struct Tally {
  double score = 0;
  uint32_t required = 0;  // how many `must`s the doc matches
  uint32_t optional = 0;
};

constexpr uint32_t kExcluded = UINT32_MAX;  // as Tally::required

size_t depth_of(const Query& query) {
  check_recursion();
  size_t depth = 0;
  for (const std::vector<Query>* children : {&query.must, &query.should, &query.must_not}) {
    for (const Query& child : *children) depth = std::max(depth, depth_of(child));
  }
  return depth + 1;
}

// Whole windows, and at least one.
DocId range_length(size_t docs, DocId doc_count) {
  return std::max(window_start(std::min<size_t>(docs, size_t{doc_count} + kWindowDocs - 1)),
                  kWindowDocs);
}

// The tallies of one inner node of the query.
class Tallies {
 public:
  Tallies(DocId begin, DocId end)
      : begin_(begin), tallies_(end - begin), used_((end - begin + 63) / 64) {}

  Tally& operator[](DocId doc) {
    const DocId at = doc - begin_;
    used_[at / 64] |= uint64_t{1} << at % 64;
    return tallies_[at];
  }

  // Passes on the docs that `accepts`, which may add to their scores, and leaves every tally at
  // zero.
  template <class Accepts>
  void drain(Accepts accepts, const HitSink& sink) {
    std::array<DocId, 64> docs;
    std::array<double, 64> scores;
    for (size_t word = 0; word < used_.size(); ++word) {
      size_t count = 0;
      for (uint64_t bits = std::exchange(used_[word], 0); bits != 0; bits &= bits - 1) {
        const size_t at = word * 64 + std::countr_zero(bits);
        Tally tally = std::exchange(tallies_[at], {});
        const bool is_accepted = accepts(tally);
        docs[count] = begin_ + at;
        scores[count] = tally.score;
        count += is_accepted ? 1 : 0;
      }
      if (count > 0) sink({docs.data(), count}, scores.data());
    }
  }

 private:
  DocId begin_;
  std::vector<Tally> tallies_;
  std::vector<uint64_t> used_;
};

class RangeSearch {
 public:
  RangeSearch(const FieldLookup& fields, const WeightedQuery* weights, DocId begin, DocId end)
      : fields_(fields), weights_(weights), begin_(begin), end_(end) {}

  // Passes on each doc of the range that matches, once.
  void find(const Part& part, size_t depth, const HitSink& sink) {
    check_recursion();
    check_interrupts();
    const Query& query = *part.query;
    if (is_expansion(query)) {
      find_expansion(part, depth, sink);
    } else if (query.kind == Query::Kind::BestOf) {
      Tallies& tallies = tallies_at(depth);
      for (size_t i = 0; i < query.should.size(); ++i) {
        const Node* node = part.node != nullptr ? &part.node->should[i] : nullptr;
        find({&query.should[i], node, part.approximation}, depth + 1, keep_best(tallies));
      }
      tallies.drain([](const Tally&) { return true; }, sink);
    } else if (query.kind == Query::Kind::Boolean || query.kind == Query::Kind::Everything) {
      find_boolean(part, depth, sink);
    } else if (query.kind == Query::Kind::Nothing) {
      return;
    } else if (part.node != nullptr) {
      if (const ScorerPtr scorer = leaf_scorer(fields_, *weights_, *part.node)) read(*scorer, sink);
    } else if (const DocSetPtr docs = leaf_docs(fields_, query, part.approximation)) {
      read(*docs, sink);
    }
  }

 private:
  // What an expansion matched, in case the query repeats it.
  struct Expanded {
    Part part;
    std::vector<DocId> docs;
    std::vector<double> scores;
  };

  static HitSink keep_best(Tallies& tallies) {
    return [&tallies](std::span<const DocId> docs, const double* scores) {
      for (const DocId doc : docs) {
        double& best = tallies[doc].score;
        best = std::max(best, *scores++);
      }
    };
  }

  Tallies& tallies_at(size_t depth) {
    if (depth == tallies_.size()) tallies_.emplace_back(begin_, end_);
    return tallies_[depth];
  }

  void read(Scorer& scorer, const HitSink& sink) {
    for (DocId from = begin_; from < end_;) {
      from = scorer.next_hits(from, end_, 0, hits_);
      sink(hits_.docs(), hits_.scores().data());
    }
  }

  void read(BlockCursor& cursor, const HitSink& sink) const {
    static constexpr std::array<double, kBlockDocs> kNoScores{};
    for (DocId from = begin_; from < end_ && cursor.seek(from); from = cursor.block_end()) {
      std::span<const DocId> docs = cursor.docs();
      if (end_ < cursor.block_end()) docs = docs.first(cursor.lower_bound(end_));
      sink(docs.subspan(cursor.lower_bound(from)), kNoScores.data());
    }
  }

  void read(DocSet& docs, const HitSink& sink) {
    Window window;
    for (DocId from = begin_; from < end_ && (from = docs.next_candidate(from)) < end_;
         from = window.start + kWindowDocs) {
      window.fill(window_start(from), end_);
      docs.restrict(window);
      hits_.resize(0);
      window.for_each([&](DocId doc) { hits_.push_back(doc, 0); });
      sink(hits_.docs(), hits_.scores().data());
    }
  }

  void find_expansion(const Part& part, size_t depth, const HitSink& sink) {
    const auto scoring = [](const Part& of) {
      const Node none{.boost = -1};
      const Node& node = of.node != nullptr ? *of.node : none;
      return std::tuple(node.boost, node.weight, node.lift, node.most, node.share,
                        node.tiers != nullptr ? std::optional(*node.tiers) : std::nullopt);
    };
    for (const Expanded& known : expanded_) {
      if (*known.part.query != *part.query || scoring(known.part) != scoring(part)) continue;
      sink(known.docs, known.scores.data());
      return;
    }

    Tallies& tallies = tallies_at(depth);
    const HitSink keep = keep_best(tallies);
    const TermField field = fields_(part.query->field);
    Expansion expansion(*part.query);
    for_each_expansion(field, expansion, [&](const TermCursor& term, uint32_t edits) {
      const auto cursor = std::make_shared<BlockCursor>(field, term.entry());
      if (part.node == nullptr) {
        read(*cursor, keep);
      } else if (cursor->next_candidate(begin_) < end_) {
        TermScorer scorer(cursor, weights_->bm25(*part.node, term.term(), edits));
        read(scorer, keep);
      }
      return true;
    });

    Expanded found{part};
    tallies.drain([](const Tally&) { return true; },
                  [&](std::span<const DocId> docs, const double* scores) {
                    found.docs.insert(found.docs.end(), docs.begin(), docs.end());
                    found.scores.insert(found.scores.end(), scores, scores + docs.size());
                  });
    sink(found.docs, found.scores.data());
    if (memory_.is_spent()) return;
    memory_.take(found.docs.capacity() * (sizeof(DocId) + sizeof(double)));
    expanded_.push_back(std::move(found));
  }

  // Equal members are read once. Sums of scores are exact, so a product is the same.
  void add_members(const Part& parent, bool are_required, size_t depth) {
    const std::vector<Query>& members = are_required ? parent.query->must : parent.query->should;
    std::vector<uint32_t> order(members.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](uint32_t a, uint32_t b) {
      return std::tie(members[a].field, members[a].text) <
             std::tie(members[b].field, members[b].text);
    });

    Tallies& tallies = tallies_at(depth);
    for (auto at = order.begin(); at != order.end();) {
      const uint32_t first = *at;
      uint32_t times = 1;
      for (++at; at != order.end() && members[*at] == members[first]; ++at) ++times;
      Part member{&members[first], nullptr, parent.approximation};
      if (parent.node != nullptr) {
        member.node = &(are_required ? parent.node->must : parent.node->should)[first];
      }
      find(member, depth + 1, [&](std::span<const DocId> docs, const double* scores) {
        for (const DocId doc : docs) {
          Tally& tally = tallies[doc];
          tally.score += *scores++ * times;
          (are_required ? tally.required : tally.optional) += times;
        }
      });
    }
  }

  void find_boolean(const Part& part, size_t depth, const HitSink& sink) {
    const Query& query = *part.query;
    Tallies& tallies = tallies_at(depth);
    if (query.must.empty() && query.min_should == 0) {
      for (DocId doc = begin_; doc < end_; ++doc) tallies[doc] = {};
    }
    add_members(part, true, depth);
    if (query.min_should > 0 || part.node != nullptr) add_members(part, false, depth);
    for (const Query& excluded : query.must_not) {
      find({&excluded, nullptr, opposite(part.approximation)}, depth + 1,
           [&](std::span<const DocId> docs, const double* /*scores*/) {
             for (const DocId doc : docs) tallies[doc].required = kExcluded;
           });
    }
    const auto matches = [&](Tally& tally) {
      if (part.node != nullptr) tally.score += part.node->lift;
      return tally.required == query.must.size() && tally.optional >= query.min_should;
    };
    tallies.drain(matches, sink);
  }

  const FieldLookup& fields_;
  const WeightedQuery* weights_;
  DocId begin_;
  DocId end_;
  std::deque<Tallies> tallies_;  // by depth
  Hits hits_;
  std::vector<Expanded> expanded_;
  SpareMemory memory_;
};

// The docs whose results are kept. It starts on none.
class KeptRange {
 public:
  // It takes at most half of the memory that is left, so that later searches get some too.
  KeptRange(const SearchContext& context, const WeightedQuery* weights, Part root, size_t doc_bits)
      : fields_(context.fields),
        weights_(weights),
        root_(root),
        doc_count_(context.doc_count),
        length_(range_length(SpareMemory::left() / 2 * 8 / doc_bits, doc_count_)) {
    context.memory.take(length_ * doc_bits / 8);
  }

  DocId doc_count() const { return doc_count_; }
  DocId length() const { return length_; }
  DocId offset(DocId doc) const { return doc - begin_; }
  bool covers(DocId doc) const { return doc >= begin_ && doc < end_; }

  void move_to(DocId doc, const HitSink& sink) {
    begin_ = end_ = doc / length_ * length_;
    const DocId end = std::min(begin_ + length_, doc_count_);
    const DocId step = range_length(kTallyBytes / sizeof(Tally) / depth_of(*root_.query), length_);
    for (DocId from = begin_; from < end; from += step) {
      RangeSearch(fields_, weights_, from, std::min(from + step, end)).find(root_, 0, sink);
    }
    end_ = begin_ + length_;
  }

 private:
  FieldLookup fields_;
  const WeightedQuery* weights_;
  Part root_;
  DocId doc_count_;
  DocId length_;
  DocId begin_ = 0;
  DocId end_ = 0;
};

class TalliedDocs final : public DocSet {
 public:
  TalliedDocs(const SearchContext& context, const Query& query, Approximation approximation)
      : range_(context, nullptr, {&query, nullptr, approximation}, 1) {}

  void restrict(Window& window) override { window.intersect(window_of(window.start)); }
  bool contains(DocId doc) override { return window_of(doc).test(doc); }
  uint64_t cost() const override { return range_.doc_count(); }

 private:
  const Window& window_of(DocId doc) {
    if (!range_.covers(doc)) {
      windows_.assign(range_.length() / kWindowDocs, {});
      range_.move_to(doc, [&](std::span<const DocId> docs, const double* /*scores*/) {
        for (const DocId found : docs) windows_[range_.offset(found) / kWindowDocs].set(found);
      });
    }
    return windows_[range_.offset(doc) / kWindowDocs];
  }

  KeptRange range_;
  std::vector<Window> windows_;
};

class TalliedScorer final : public Scorer {
 public:
  explicit TalliedScorer(const ScoringContext& context)
      : range_(context, &context.query,
               {&context.query.query(), &context.query.root(), Approximation::Superset},
               8 * sizeof(float)) {}

  uint64_t cost() const override { return range_.doc_count(); }
  double max_score(DocId /*begin*/, DocId /*end*/) override { return HUGE_VALF; }

  DocId next_hits(DocId begin, DocId end, double min_score, Hits& hits) override {
    hits.resize(0);
    end = std::min({end, begin + kWindowDocs, range_.doc_count()});
    for (DocId doc = begin; doc < end; ++doc) hits.push_back(doc, score(doc));
    hits.keep_from(std::max(min_score, 0.0));
    return end < range_.doc_count() ? end : kNoDoc;
  }

  void probe(std::span<const DocId> docs, double* scores) override {
    for (const DocId doc : docs) *scores++ = score(doc);
  }

 private:
  float score(DocId doc) {
    if (!range_.covers(doc)) {
      scores_.assign(range_.length(), kNoMatch);
      range_.move_to(doc, [&](std::span<const DocId> docs, const double* scores) {
        for (const DocId found : docs)
          scores_[range_.offset(found)] = static_cast<float>(*scores++);
      });
    }
    return scores_[range_.offset(doc)];
  }

  KeptRange range_;
  std::vector<float> scores_;
};

}  // namespace

DocSetPtr term_at_a_time_docs(const SearchContext& context, const Query& query,
                              Approximation approximation) {
  return std::make_unique<TalliedDocs>(context, query, approximation);
}

ScorerPtr term_at_a_time_scorer(const ScoringContext& context) {
  return std::make_unique<TalliedScorer>(context);
}

}  // namespace winnow

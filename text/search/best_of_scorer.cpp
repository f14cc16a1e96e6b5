#include "text/search/best_of_scorer.hpp"

#include <algorithm>
#include <numeric>

#include "text/search/score_window.hpp"

namespace winnow {
namespace {

class BestOfScorer final : public Scorer {
 public:
  BestOfScorer(std::vector<ScorerPtr> scorers, std::function<double()> least_wanted)
      : least_wanted_(std::move(least_wanted)) {
    for (ScorerPtr& scorer : scorers) {
      cost_ += scorer->cost();
      const double bound = scorer->max_score(0, kNoDoc);
      members_.push_back({std::move(scorer), bound});
    }
    std::sort(members_.begin(), members_.end(),
              [](const Member& a, const Member& b) { return a.bound > b.bound; });
  }

  uint64_t cost() const override { return cost_; }

  // An expansion has many members, and some of them are strong in any range worth asking about.
  double max_score(DocId begin, DocId end) override {
    constexpr size_t kAskedMembers = 3;
    double bound = 0;
    for (size_t i = 0; i < members_.size() && members_[i].bound > bound; ++i) {
      bound = i < kAskedMembers ? std::max(bound, members_[i].scorer->max_score(begin, end))
                                : members_[i].bound;
    }
    return bound;
  }

  DocId next_hits(DocId begin, DocId end, double min_score, Hits& hits) override {
    if (members_[1].bound < min_score) {
      return members_[0].scorer->next_hits(begin, end, min_score, hits);
    }
    if (begin < resume_ || min_score < last_min_score_) {
      for (Member& member : members_) member.next = 0;
    }
    end = std::min(end, window_start(begin) + kWindowDocs);
    DocId next = kNoDoc;
    for (Member& member : members_) {
      if (member.bound < min_score) break;
      check_interrupts();
      for (member.next = std::max(member.next, begin); member.next < end;) {
        member.next = member.scorer->next_hits(member.next, end, min_score, hits);
        window_.keep_best(hits);
      }
      next = std::min(next, member.next);
    }
    hits.resize(0);
    window_.drain(window_start(begin), min_score, hits);
    resume_ = end;
    last_min_score_ = min_score;
    return next;
  }

  // A doc is settled once no member that is left can give it more.
  void probe(std::span<const DocId> docs, double* scores) override {
    std::fill_n(scores, docs.size(), kNoMatch);
    probed_.resize(docs.size());
    open_docs_.assign(docs.begin(), docs.end());
    open_places_.resize(docs.size());
    std::iota(open_places_.begin(), open_places_.end(), 0);
    size_t open = docs.size();
    const double least = least_wanted_ ? least_wanted_() : 0;
    for (size_t m = 0; m < members_.size() && members_[m].bound >= least && open > 0; ++m) {
      check_interrupts();
      members_[m].scorer->probe({open_docs_.data(), open}, probed_.data());
      const double next_bound = m + 1 < members_.size() ? members_[m + 1].bound : 0;
      size_t kept = 0;
      for (size_t i = 0; i < open; ++i) {
        double& score = scores[open_places_[i]];
        score = std::max(score, probed_[i]);
        open_docs_[kept] = open_docs_[i];
        open_places_[kept] = open_places_[i];
        kept += score < next_bound ? 1 : 0;
      }
      open = kept;
    }
  }

 private:
  struct Member {
    ScorerPtr scorer;
    double bound;
    DocId next = 0;  // it has no doc in [resume_, next) that scores last_min_score_
  };

  std::function<double()> least_wanted_;
  std::vector<Member> members_;  // the strongest first
  uint64_t cost_ = 0;
  DocId resume_ = 0;
  double last_min_score_ = 0;
  ScoreWindow window_;
  std::vector<double> probed_;
  std::vector<DocId> open_docs_;
  std::vector<uint32_t> open_places_;
};

}  // namespace

ScorerPtr best_of(std::vector<ScorerPtr> scorers, std::function<double()> least_wanted) {
  if (scorers.size() <= 1) return scorers.empty() ? nullptr : std::move(scorers[0]);
  return std::make_unique<BestOfScorer>(std::move(scorers), std::move(least_wanted));
}

}  // namespace winnow

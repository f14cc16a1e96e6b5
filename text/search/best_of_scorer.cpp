#include "text/search/best_of_scorer.hpp"

#include <algorithm>

#include "text/search/score_window.hpp"

namespace winnow {
namespace {

class BestOfScorer final : public Scorer {
 public:
  explicit BestOfScorer(std::vector<ScorerPtr> scorers) {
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
  double max_score(DocId /*begin*/, DocId /*end*/) override { return members_[0].bound; }

  DocId next_hits(DocId begin, DocId end, double min_score, Hits& hits) override {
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

  void probe(std::span<const DocId> docs, double* scores) override {
    std::fill_n(scores, docs.size(), kNoMatch);
    probed_.resize(docs.size());
    for (const Member& member : members_) {
      check_interrupts();
      member.scorer->probe(docs, probed_.data());
      for (size_t i = 0; i < docs.size(); ++i) scores[i] = std::max(scores[i], probed_[i]);
    }
  }

 private:
  struct Member {
    ScorerPtr scorer;
    double bound;
    DocId next = 0;  // it has no doc in [resume_, next) that scores last_min_score_
  };

  std::vector<Member> members_;  // the strongest first
  uint64_t cost_ = 0;
  DocId resume_ = 0;
  double last_min_score_ = 0;
  ScoreWindow window_;
  std::vector<double> probed_;
};

}  // namespace

ScorerPtr best_of(std::vector<ScorerPtr> scorers) {
  if (scorers.size() <= 1) return scorers.empty() ? nullptr : std::move(scorers[0]);
  return std::make_unique<BestOfScorer>(std::move(scorers));
}

}  // namespace winnow

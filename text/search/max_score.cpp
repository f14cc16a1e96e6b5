// Block-max MAXSCORE (Turtle and Flood, 1995), a range of docs at a time.
//
// Within a range, the clauses whose bounds together fall short of the threshold cannot make a hit
// on their own. The others are essential: their hits are the candidates. The weak clauses are
// probed for those alone, and each probe thins the candidates for the next. Where several terms are
// essential, it is usually cheaper to take the candidates from a BoundSieve and probe all of them.
#include <algorithm>
#include <cmath>
#include <tuple>

#include "text/search/score_window.hpp"
#include "text/search/term_scorer.hpp"
#include "text/search/top_k.hpp"

namespace winnow {
namespace {

// Bounds are tighter over a short range, but finding them takes time for each clause. A range is
// sized to hold this many essential postings for each.
constexpr double kPostingsPerClause = 256;
constexpr DocId kFirstRangeDocs = 1024;

// What a candidate costs, in postings or bitmap words put through the sieve.
constexpr double kScoringCost = 16;

// Sparse windows are gathered until there are this many candidates.
constexpr size_t kProbeBatch = 64;

class MaxScore {
 public:
  explicit MaxScore(const TopKSearch& search)
      : search_(search),
        can_sieve_(search.clauses.size() > 2 && search.clauses.size() <= BoundSieve::kMaxTerms) {
    for (const Clause& clause : search.clauses) {
      const auto cost = static_cast<double>(std::max<uint64_t>(clause.scorer->cost(), 1));
      parts_.push_back({clause.scorer.get(), cost, clause.required});
      can_sieve_ &= clause.scorer->as_term() != nullptr;
      has_required_ |= clause.required;
    }
  }

  void run(DocId begin) {
    for (DocId length = kFirstRangeDocs; (begin = search_.next_candidate(begin)) < search_.end;) {
      check_interrupts();
      DocId end = range_end(begin, length);
      length = std::min(2 * length, search_.doc_count);
      bound_parts(begin, end);
      if (const double min_score = search_.min_score(); total_bound_ >= min_score) {
        split_off_weak_parts(min_score);
        pick_lead(min_score);
        order_probes();
        const bool use_sieve = sieve_is_cheaper();
        length = std::min(length, use_sieve ? BoundSieve::kMaxDocs : ideal_length());
        end = std::min(end, range_end(begin, length));
        if (use_sieve) {
          sift(begin, end);
        } else if (essential_ == 1) {
          follow_one(begin, end);
        } else {
          follow_several(begin, end);
        }
      }
      begin = end;
    }
  }

 private:
  struct Part {
    Scorer* scorer;
    double cost;
    bool required;
    double bound = 0;  // within the range
    DocId next = 0;    // its next hit within the range
  };

  DocId range_end(DocId begin, DocId length) const {
    return search_.clauses.size() == 1 ? search_.end
                                       : begin + std::min(length, search_.end - begin);
  }

  double essential_cost() const {
    double postings = 0;
    for (size_t i = 0; i < essential_; ++i) postings += parts_[i].cost;
    return postings;
  }

  DocId ideal_length() const {
    const double share = kPostingsPerClause * static_cast<double>(parts_.size()) / essential_cost();
    return static_cast<DocId>(std::min(share, 1.0) * search_.doc_count) + 1;
  }

  void bound_parts(DocId begin, DocId end) {
    total_bound_ = 0;
    for (Part& part : parts_) {
      part.bound = part.scorer->max_score(begin, end);
      total_bound_ += part.bound;
    }
  }

  // Puts the essential parts first. Those that cost most for the score that they can add are the
  // first to be left out.
  void split_off_weak_parts(double min_score) {
    std::sort(parts_.begin(), parts_.end(),
              [](const Part& a, const Part& b) { return a.bound * b.cost > b.bound * a.cost; });
    essential_ = parts_.size();
    double weak_bound = 0;
    for (size_t i = parts_.size(); i-- > 0;) {
      if (weak_bound + parts_[i].bound < min_score) {
        weak_bound += parts_[i].bound;
        std::swap(parts_[i], parts_[--essential_]);
      }
    }
  }

  // A part that every hit has can propose the candidates alone. Where some are required one must,
  // because only probing enforces the others.
  void pick_lead(double min_score) {
    double lead_cost = has_required_ ? HUGE_VAL : essential_cost();
    for (Part& part : parts_) {
      if ((part.required || total_bound_ - part.bound < min_score) && part.cost <= lead_cost) {
        lead_cost = part.cost;
        essential_ = 1;
        std::swap(part, parts_[0]);
      }
    }
  }

  // The weak parts that can rule out most candidates go first.
  void order_probes() {
    std::sort(parts_.begin() + static_cast<ptrdiff_t>(essential_), parts_.end(),
              [](const Part& a, const Part& b) {
                return std::tie(a.required, a.bound) > std::tie(b.required, b.bound);
              });
    weak_bound_ = total_bound_;
    for (size_t i = 0; i < essential_; ++i) weak_bound_ -= parts_[i].bound;
  }

  bool sieve_is_cheaper() const {
    if (!can_sieve_ || essential_ == 1 || search_.min_score() <= 0) return false;
    const double word_count = search_.doc_count / 64.0;
    double sieve_cost = word_count;
    for (const Part& part : parts_) {
      sieve_cost += part.scorer->as_term()->has_bitmap() ? word_count : part.cost;
    }
    return sieve_cost < essential_cost() * kScoringCost;
  }

  void sift(DocId begin, DocId end) {
    if (!sieve_) sieve_ = std::make_unique<BoundSieve>();
    // The filter counts as one more term, without which all the others fall short.
    const double min_score = search_.min_score();
    const double filter_bound = search_.sifts_filter ? total_bound_ - min_score : 0;
    sieve_->start(begin, end, total_bound_ + filter_bound, parts_.size() + 1);
    for (const Part& part : parts_) part.scorer->as_term()->add_bounds(*sieve_, part.bound);
    if (search_.sifts_filter) sieve_->add_set(*search_.filter, search_.doc_count, filter_bound);
    sieve_->drain(min_score + filter_bound, candidates_);

    std::sort(parts_.begin(), parts_.end(),
              [](const Part& a, const Part& b) { return a.bound > b.bound; });
    parts_.back().scorer->as_term()->prefetch_norms(candidates_.docs());  // the commonest term's
    essential_ = 0;
    weak_bound_ = total_bound_;
    finish_candidates();
  }

  void follow_one(DocId begin, DocId end) {
    while ((begin = search_.next_candidate(begin)) < end) {
      check_interrupts();
      begin =
          parts_[0].scorer->next_hits(begin, end, search_.min_score() - weak_bound_, candidates_);
      finish_candidates();
    }
  }

  void follow_several(DocId begin, DocId end) {
    if (!window_) window_ = std::make_unique<ScoreWindow>();
    const std::span<Part> essential(parts_.data(), essential_);
    for (Part& part : essential) part.next = begin;

    while (begin < end) {
      check_interrupts();
      const DocId start = window_start(begin);
      const DocId window_end = std::min(end, start + kWindowDocs);
      const double min_score = search_.min_score();
      begin = kNoDoc;
      for (Part& part : essential) {
        while (part.next < window_end) {
          part.next = part.scorer->next_hits(part.next, window_end,
                                             min_score - (total_bound_ - part.bound), batch_);
          window_->add(batch_);
        }
        begin = std::min(begin, part.next);
      }
      window_->drain(start, min_score - weak_bound_, candidates_);
      if (candidates_.size() >= kProbeBatch || begin >= end) finish_candidates();
    }
  }

  void finish_candidates() {
    const double min_score = search_.min_score();
    double unprobed_bound = weak_bound_;
    for (size_t p = essential_; p < parts_.size() && candidates_.size() > 0; ++p) {
      const Part& part = parts_[p];
      const std::span<double> sums = candidates_.scores();
      if (TermScorer* term = part.scorer->as_term(); term != nullptr && !part.required) {
        term->add_scores(candidates_.docs(), sums.data());
      } else {
        if (probed_.size() < sums.size()) probed_.resize(sums.size());
        part.scorer->probe(candidates_.docs(), probed_.data());
        for (size_t i = 0; i < sums.size(); ++i) {
          sums[i] = probed_[i] >= 0 ? sums[i] + probed_[i] : (part.required ? kNoMatch : sums[i]);
        }
      }
      unprobed_bound -= part.bound;
      candidates_.keep_from(std::max(min_score - unprobed_bound, 0.0));
    }
    for (size_t i = 0; i < candidates_.size(); ++i) {
      search_.offer(candidates_.docs()[i], candidates_.scores()[i]);
    }
    candidates_.resize(0);
  }

  const TopKSearch& search_;
  std::vector<Part> parts_;
  bool can_sieve_;
  bool has_required_ = false;
  size_t essential_ = 0;
  double total_bound_ = 0;
  double weak_bound_ = 0;

  std::unique_ptr<ScoreWindow> window_;
  std::unique_ptr<BoundSieve> sieve_;
  Hits batch_;
  Hits candidates_;
  std::vector<double> probed_;
};

}  // namespace

void max_score_top_k(const TopKSearch& search, DocId begin) { MaxScore(search).run(begin); }

}  // namespace winnow

// Finds a segment's first hits in the order of an expression, such as a score times a popularity.
//
// The segment is cut into stretches of zones, which are taken best first. In each, the zone maps
// say what score a doc needs to beat the last hit, and top-k skips the others as it always does. A
// doc that has that score is bounded by its own values. PostgreSQL evaluates the expression only
// for those that may still win, best first again, and for all that might make it fail.
#include <algorithm>

#include "executor/search/hit_collector.hpp"
#include "executor/search/segment_hits.hpp"

namespace winnow {
namespace {

// Short stretches have tight bounds, but each costs about as much as ranking this many docs.
constexpr double kMatchesPerStretch = 512;
constexpr double kMostStretches = 24;

constexpr size_t kBatchDocs = 256;

// Only to tell which stretches to take first.
constexpr float kTypicalScore = 10;

// A place in the order of the first key: the lower, the sooner.
struct Place {
  enum Group : int8_t { kUnknown, kFirstNull, kValue, kLastNull };

  friend auto operator<=>(const Place&, const Place&) = default;

  Group group;
  double value = 0;
};

class FormulaPass final : public SegmentCollector {
 public:
  FormulaPass(HitCollector& all, uint32_t segment)
      : search_(all.search()),
        key_(search_.ordering[0]),
        all_(all),
        ranks_(all.needs() == Collector::Needs::Scores),
        position_(segment),
        segment_(search_.matches.segments[segment]) {}

  // False if it is clear that the segment has no match.
  bool run();

  void collect(DocId doc, float score) override;

 private:
  struct Stretch {
    Place best;
    DocId begin;
    DocId end;
  };
  struct Candidate {
    Place best;
    DocId doc;
    float score;
  };

  Place first_place(const Bounds& key) const;
  Place last_place(const Bounds& key) const;
  bool may_win(Place best, DocId from);
  void note_rival();
  std::vector<Stretch> cut_into_stretches(double matches);
  bool aim_at(const Stretch& stretch);
  bool loses_with_its_quantile(std::optional<int64_t> stored, float score);
  void bound_batch();
  void offer_batch();
  void walk(DocSet& docs, const Stretch& stretch);

  const Search& search_;
  const Ordering::Key& key_;
  HitCollector& all_;
  bool ranks_;
  uint32_t position_;
  const Segment& segment_;

  std::optional<SegmentFormula> formula_;
  std::optional<SegmentHits> hits_;
  std::optional<Place> rival_;     // no sooner than the hit to beat
  std::optional<Place> returned_;  // no later than the last that was returned
  const Stretch* stretch_ = nullptr;
  std::vector<DocId> docs_;  // these two are the batch
  std::vector<float> scores_;
  std::vector<Candidate> candidates_;
  std::vector<float> losing_scores_;  // by quantile, and then for a NULL
};

Place FormulaPass::first_place(const Bounds& key) const {
  if (key.is_unknown) return {Place::kUnknown};
  if (key.has_null && key_.nulls_first) return {Place::kFirstNull};
  if (!key.has_values()) return {Place::kLastNull};
  return {Place::kValue, key_.descending ? -key.high : key.low};
}

Place FormulaPass::last_place(const Bounds& key) const {
  if (key.is_unknown || (key.has_null && !key_.nulls_first)) return {Place::kLastNull};
  if (!key.has_values()) return {Place::kFirstNull};
  return {Place::kValue, key_.descending ? -key.low : key.high};
}

// For docs from `from` on.
bool FormulaPass::may_win(Place best, DocId from) {
  if (!rival_ || best < *rival_) return true;
  if (best > *rival_) return false;
  const Hit& rival = *all_.to_beat();
  const bool is_tie = rival.keys[0].is_null && search_.ordering.size() == 1;
  return !is_tie || hits_->tid(from) < rival.tid;
}

void FormulaPass::note_rival() {
  if (all_.to_beat() == nullptr) return;
  rival_ = last_place(search_.expressions.front().bounds_of(all_.to_beat()->keys[0]));
}

std::vector<FormulaPass::Stretch> FormulaPass::cut_into_stretches(double matches) {
  const DocId docs = segment_.doc_count();
  const auto count =
      static_cast<DocId>(std::clamp(matches / kMatchesPerStretch, 1.0, kMostStretches));
  const DocId length = window_start(docs / count) + kZoneDocs;
  std::vector<Stretch> stretches;
  for (DocId begin = 0; begin < docs; begin += length) {
    const DocId end = begin + std::min(length, docs - begin);
    formula_->move_to(begin, end);
    stretches.push_back({first_place(formula_->result(0, kTypicalScore)), begin, end});
  }
  std::ranges::stable_sort(stretches, std::less(), &Stretch::best);
  return stretches;
}

// Sets the threshold. False if no score will do.
bool FormulaPass::aim_at(const Stretch& stretch) {
  formula_->move_to(stretch.begin, stretch.end);
  const auto is_wanted = [&](const Bounds& key) {
    return may_win(first_place(key), stretch.begin);
  };
  if (!is_wanted(formula_->result(0, FLT_MAX))) return false;
  set_threshold(std::max({threshold(), hits_->threshold(), formula_->least_score(is_wanted)}));
  return true;
}

void FormulaPass::collect(DocId doc, float score) {
  docs_.push_back(doc);
  scores_.push_back(std::max(score, 0.0F));
  if (docs_.size() < kBatchDocs) return;
  offer_batch();
  aim_at(*stretch_);
}

// A popularity has a few high values in every zone, so the zone maps let many docs through. Most of
// them score less than one that has lost with much the same value.
bool FormulaPass::loses_with_its_quantile(std::optional<int64_t> stored, float score) {
  const ColumnTop& top = formula_->only_column()->top();
  const std::span<const int64_t> limits = top.quantiles;
  if (losing_scores_.empty()) losing_scores_.resize(limits.size() + 2, -1);
  size_t passed = 0;
  for (size_t step = std::bit_floor(limits.size()); step > 0; step /= 2) {
    const size_t next = std::min(passed + step, limits.size());
    passed = limits[next - 1] <= stored.value_or(0) ? next : passed;
  }
  float& losing = stored ? losing_scores_[passed] : losing_scores_.back();
  if (score <= losing) return true;

  const IntegerRange values{passed > 0 ? limits[passed - 1] : top.min,
                            passed < limits.size() ? limits[passed] - 1 : top.max};
  formula_->move_to_values(stored ? std::optional(values) : std::nullopt);
  if (first_place(formula_->result(0, score)) <= *rival_) return false;
  losing = score;
  return true;
}

void FormulaPass::bound_batch() {
  std::array<int64_t, kBatchDocs> values;
  std::array<bool, kBatchDocs> is_null;
  Column* const column = rival_ ? formula_->only_column() : nullptr;
  if (column != nullptr) column->read(docs_, values.data(), is_null.data());
  for (size_t i = 0; i < docs_.size(); ++i) {
    if (column != nullptr &&
        loses_with_its_quantile(is_null[i] ? std::nullopt : std::optional(values[i]), scores_[i])) {
      continue;
    }
    formula_->move_to(docs_[i]);
    const Bounds& key = formula_->result(scores_[i], scores_[i]);
    const Place best = first_place(key);
    if (may_win(best, docs_[i]) && !(returned_ && last_place(key) < *returned_)) {
      candidates_.push_back({best, docs_[i], ranks_ ? scores_[i] : kNotScored});
    }
  }
  docs_.clear();
  scores_.clear();
}

void FormulaPass::offer_batch() {
  bound_batch();
  const auto is_later = [](const Candidate& a, const Candidate& b) {
    return std::tie(a.best, a.doc) > std::tie(b.best, b.doc);
  };
  std::ranges::make_heap(candidates_, is_later);
  while (!candidates_.empty() && may_win(candidates_.front().best, candidates_.front().doc)) {
    hits_->collect(candidates_.front().doc, candidates_.front().score);
    note_rival();
    std::ranges::pop_heap(candidates_, is_later);
    candidates_.pop_back();
  }
  candidates_.clear();
}

void FormulaPass::walk(DocSet& docs, const Stretch& stretch) {
  Window window;
  for (DocId from = stretch.begin;
       from < stretch.end && (from = docs.next_candidate(from)) < stretch.end;
       from = window.start + kWindowDocs) {
    check_interrupts();
    window.fill(window_start(from), stretch.end);
    docs.restrict(window);
    window.for_each([&](DocId doc) { collect(doc, kNotScored); });
  }
}

bool FormulaPass::run() {
  const Matches& matches = search_.matches;
  DocSetPtr docs;
  if (!ranks_ || matches.are_cached(position_)) {
    docs = matches.docs(position_);
    if (!docs) return false;
  }
  std::optional<SegmentRanker> ranker;
  if (ranks_) {
    ranker.emplace(segment_, matches.filter, matches.query->weighted(), matches.algorithm,
                   docs.get());
    if (ranker->is_empty()) return false;
  }

  KeyExpression& expression = search_.expressions.front();
  formula_.emplace(*expression.formula(), segment_);
  hits_.emplace(all_, position_);
  note_rival();
  if (all_.after() != nullptr) returned_ = first_place(expression.bounds_of(all_.after()->keys[0]));

  for (const Stretch& stretch : cut_into_stretches(ranks_ ? ranker->expected_docs() : HUGE_VAL)) {
    if (search_.dead.contains(position_)) break;
    stretch_ = &stretch;
    set_threshold(0);
    if (!aim_at(stretch)) continue;
    if (ranks_) {
      ranker->rank(*this, stretch.begin, stretch.end);
    } else {
      walk(*docs, stretch);
    }
    offer_batch();
  }
  return true;
}

}  // namespace

bool collect_hits_by_formula(HitCollector& collector, uint32_t segment) {
  return FormulaPass(collector, segment).run();
}

}  // namespace winnow

#include "am/segment/ranking.hpp"

#include <algorithm>

#include "text/search/term_at_a_time.hpp"

namespace winnow {
namespace {

// Behind filters that pass a smaller share of the docs, the threshold rises too slowly for pruning
// to beat scoring all that pass.
constexpr double kSelectiveShare = 0.02;

// A sieve gains from a filter that passes less than this share, unless that has searches to run.
constexpr double kSiftedShare = 0.7;

bool has_search(const Filter* filter) {
  check_recursion();
  return filter->kind == Filter::Kind::Matches ||
         std::any_of(filter->children.begin(), filter->children.end(),
                     [](const Filter& child) { return has_search(&child); });
}

void add_conjuncts(const Filter& filter, std::vector<const Filter*>& conjuncts) {
  check_recursion();
  if (filter.kind == Filter::Kind::And) {
    for (const Filter& child : filter.children) add_conjuncts(child, conjuncts);
  } else if (filter.kind != Filter::Kind::All) {
    conjuncts.push_back(&filter);
  }
}

// An Or is likely to hold the searches.
double share_without_searches(const Segment& segment, std::span<const Filter* const> conjuncts) {
  double share = 1;
  for (const Filter* conjunct : conjuncts) {
    if (conjunct->kind != Filter::Kind::Matches && conjunct->kind != Filter::Kind::Or) {
      share *= estimate_share(segment, *conjunct);
    }
  }
  return share;
}

ScorerPtr whole_query_scorer(const ScoringContext& context) {
  if (ScorerPtr scorer = query_scorer(context, context.query.root()); !context.memory.is_spent()) {
    return scorer;
  }
  context.memory.shrink_to(0);
  return term_at_a_time_scorer(context);
}

}  // namespace

bool is_selective(const Segment& segment, const Filter& filter) {
  std::vector<const Filter*> conjuncts;
  add_conjuncts(filter, conjuncts);
  return share_without_searches(segment, conjuncts) < kSelectiveShare;
}

SegmentRanker::SegmentRanker(const Segment& segment, const Filter& filter,
                             const WeightedQuery& query, TopKAlgorithm algorithm, DocSet* matches,
                             float min_score, const ReadingBounds* bounds)
    : segment_(segment),
      filter_(filter),
      algorithm_(algorithm),
      matches_(matches),
      context_{{segment.text_fields(), segment.doc_count(), memory_}, query, min_score, bounds} {
  if (algorithm == TopKAlgorithm::Exhaustive) {
    // This shares nothing with the fast algorithms but the scorers' probes.
    if (ScorerPtr whole = whole_query_scorer(context_)) plan_.clauses.push_back({std::move(whole)});
    return;
  }

  add_conjuncts(filter, conjuncts_);
  std::vector<const Query*> conditions;
  for (const Filter* conjunct : conjuncts_) {
    if (conjunct->kind == Filter::Kind::Matches) conditions.push_back(conjunct->query.get());
  }
  share_ = share_without_searches(segment, conjuncts_);

  plan_ = plan_clauses(context_, conditions);
  if (memory_.is_spent()) {
    plan_ = {};
    memory_.shrink_to(0);
    plan_.clauses.push_back({term_at_a_time_scorer(context_)});
    algorithm_ = TopKAlgorithm::Exhaustive;
  }
}

double SegmentRanker::expected_docs() const {
  if (algorithm_ == TopKAlgorithm::Exhaustive) return 0;
  uint64_t with_any = 0;
  uint64_t with_all_required = segment_.doc_count();
  for (const Clause& clause : plan_.clauses) {
    with_any += clause.scorer->cost();
    if (clause.required) with_all_required = std::min(with_all_required, clause.scorer->cost());
  }
  const uint64_t docs =
      plan_.covers_conditions ? std::min(with_any, with_all_required) : with_all_required;
  return share_ * static_cast<double>(docs);
}

DocId SegmentRanker::score_each_match(SegmentCollector& collector, DocId begin, DocId end,
                                      ExhaustiveStop stop) {
  if (matches_ == nullptr && !found_) found_ = matching_docs(segment_, filter_);
  DocSet* const docs = matches_ != nullptr ? matches_ : found_->get();
  if (docs == nullptr) return kNoDoc;
  return exhaustive_top_k({plan_.clauses, docs, segment_.doc_count(), end, collector}, begin, stop);
}

// False if no doc passes.
bool SegmentRanker::open_other_conditions() {
  if (matches_ != nullptr) return true;
  if (!rest_) {
    std::erase_if(conjuncts_, [&](const Filter* conjunct) {
      return conjunct->kind == Filter::Kind::Matches &&
             conjunct->query.get() == plan_.implied_condition;
    });
    if (conjuncts_.empty() && segment_.deleted() == nullptr) return true;
    rest_ = matching_docs(segment_, conjuncts_);
  }
  return *rest_ != nullptr;
}

void SegmentRanker::rank(SegmentCollector& collector, DocId begin, DocId end) {
  if (plan_.is_empty) return;
  if (algorithm_ == TopKAlgorithm::Exhaustive ||
      (algorithm_ == TopKAlgorithm::Auto && share_ < kSelectiveShare)) {
    score_each_match(collector, begin, end, ExhaustiveStop::AtTheEnd);
    return;
  }

  // A doc that matches no clause scores 0, and only the filter can find it.
  if (!plan_.covers_conditions && collector.threshold() <= 0) {
    begin = score_each_match(collector, begin, end, ExhaustiveStop::OnceZeroIsTooLow);
  }
  if (begin == kNoDoc || plan_.clauses.empty() || !open_other_conditions()) return;

  DocSet* const passing = rest_ ? rest_->get() : matches_;
  const bool sifts_filter =
      passing != nullptr && share_ < kSiftedShare &&
      (matches_ != nullptr || std::none_of(conjuncts_.begin(), conjuncts_.end(), has_search));
  const TopKSearch search{plan_.clauses, passing,   segment_.doc_count(),
                          end,           collector, sifts_filter};
  if (algorithm_ == TopKAlgorithm::BlockMaxWand) {
    block_max_wand_top_k(search, begin);
  } else if (algorithm_ != TopKAlgorithm::Auto || !best_first_top_k(search, begin)) {
    max_score_top_k(search, begin);
  }
}

void rank_docs(const Segment& segment, const Filter& filter, const WeightedQuery& query,
               TopKAlgorithm algorithm, SegmentCollector& collector, DocSet* matches) {
  SegmentRanker(segment, filter, query, algorithm, matches).rank(collector, 0, segment.doc_count());
}

struct DocScorer::State {
  State(const Segment& segment, const WeightedQuery& query)
      : context{{segment.text_fields(), segment.doc_count(), memory}, query},
        scorer(whole_query_scorer(context)) {}

  SpareMemory memory;
  ScoringContext context;
  ScorerPtr scorer;
};

DocScorer::DocScorer(const Segment& segment, const WeightedQuery& query)
    : state_(std::make_unique<State>(segment, query)) {}

DocScorer::~DocScorer() = default;

float DocScorer::score(DocId doc) {
  double score = 0;
  if (state_->scorer) state_->scorer->probe({&doc, 1}, &score);
  return static_cast<float>(std::max(score, 0.0));
}

}  // namespace winnow

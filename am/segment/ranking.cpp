#include "am/segment/ranking.hpp"

#include <algorithm>

#include "text/search/clauses.hpp"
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

ScorerPtr whole_query_scorer(const ScoringContext& context) {
  if (ScorerPtr scorer = query_scorer(context, context.query.root()); !context.memory.is_spent()) {
    return scorer;
  }
  context.memory.shrink_to(0);
  return term_at_a_time_scorer(context);
}

}  // namespace

void rank_docs(const Segment& segment, const Filter& filter, const WeightedQuery& query,
               TopKAlgorithm algorithm, SegmentCollector& collector, DocSet* matches) {
  const auto score_each_match = [&](std::span<Clause> clauses, ExhaustiveStop stop) {
    const DocSetPtr found = matches != nullptr ? nullptr : matching_docs(segment, filter);
    DocSet* const docs = matches != nullptr ? matches : found.get();
    if (docs == nullptr) return kNoDoc;
    return exhaustive_top_k({clauses, docs, segment.doc_count(), collector}, stop);
  };

  SpareMemory memory;
  const ScoringContext context{{segment.text_fields(), segment.doc_count(), memory}, query};
  if (algorithm == TopKAlgorithm::Exhaustive) {
    // This shares nothing with the fast algorithms but the scorers' probes.
    Clause whole{whole_query_scorer(context)};
    score_each_match({&whole, whole.scorer ? 1U : 0U}, ExhaustiveStop::AtTheEnd);
    return;
  }

  std::vector<const Filter*> conjuncts;
  add_conjuncts(filter, conjuncts);
  std::vector<const Query*> conditions;
  double share = 1;
  for (const Filter* conjunct : conjuncts) {
    if (conjunct->kind == Filter::Kind::Matches) {
      conditions.push_back(conjunct->query.get());
    } else if (conjunct->kind != Filter::Kind::Or) {  // an Or is likely to hold the searches
      share *= estimate_share(segment, *conjunct);
    }
  }

  ClausePlan plan = plan_clauses(context, conditions);
  if (memory.is_spent()) {
    plan = {};
    memory.shrink_to(0);
    Clause whole{term_at_a_time_scorer(context)};
    score_each_match({&whole, 1}, ExhaustiveStop::AtTheEnd);
    return;
  }
  if (plan.is_empty) return;
  if (algorithm == TopKAlgorithm::Auto && share < kSelectiveShare) {
    score_each_match(plan.clauses, ExhaustiveStop::AtTheEnd);
    return;
  }

  // A doc that matches no clause scores 0, and only the filter can find it.
  DocId begin = 0;
  if (!plan.covers_conditions && collector.threshold() <= 0) {
    begin = score_each_match(plan.clauses, ExhaustiveStop::OnceZeroIsTooLow);
  }
  if (begin == kNoDoc || plan.clauses.empty()) return;

  std::erase_if(conjuncts, [&](const Filter* conjunct) {
    return conjunct->kind == Filter::Kind::Matches &&
           conjunct->query.get() == plan.implied_condition;
  });
  DocSetPtr rest;
  if (matches == nullptr && (!conjuncts.empty() || segment.deleted() != nullptr)) {
    rest = matching_docs(segment, conjuncts);
    if (!rest) return;
  }
  DocSet* const passing = matches != nullptr ? matches : rest.get();
  const bool sifts_filter =
      passing != nullptr && share < kSiftedShare &&
      (matches != nullptr || std::none_of(conjuncts.begin(), conjuncts.end(), has_search));
  const TopKSearch search{plan.clauses, passing, segment.doc_count(), collector, sifts_filter};
  if (algorithm == TopKAlgorithm::BlockMaxWand) {
    block_max_wand_top_k(search, begin);
  } else {
    max_score_top_k(search, begin);
  }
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

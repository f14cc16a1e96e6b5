// The Scorer for any part of a query.
#pragma once

#include "text/search/query_docs.hpp"
#include "text/search/required_docs.hpp"
#include "text/search/scorer.hpp"
#include "text/search/weighted_query.hpp"

namespace winnow {

class ReadingBounds;

// What a segment's scorers are made from. It must outlive them.
struct ScoringContext : SearchContext {
  const WeightedQuery& query;
  double min_score =
      0;  // a doc that scores less is not wanted, and may get too little or be missed
  const ReadingBounds* bounds = nullptr;
  mutable RequiredDocs required;
};

// Null if no doc can match. If it leaves the memory spent, the result is incomplete.
ScorerPtr query_scorer(const ScoringContext& context, const WeightedQuery::Node& node);

// For a Term or a Phrase, without a look at the memory.
ScorerPtr leaf_scorer(const FieldLookup& fields, const WeightedQuery& query,
                      const WeightedQuery::Node& leaf);

}  // namespace winnow

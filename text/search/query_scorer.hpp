// The Scorer for any part of a query.
#pragma once

#include "text/search/query_docs.hpp"
#include "text/search/scorer.hpp"
#include "text/search/weighted_query.hpp"

namespace winnow {

// What a segment's scorers are made from. It must outlive them.
struct ScoringContext {
  const WeightedQuery& query;
  FieldLookup fields;
  DocId doc_count;
};

// Null if no doc can match.
ScorerPtr query_scorer(const ScoringContext& context, const WeightedQuery::Node& node);

}  // namespace winnow

// Scores a Prefix, Fuzzy or Regex leaf as the best of its terms.
#pragma once

#include <vector>

#include "text/search/query_scorer.hpp"

namespace winnow {

// Appends scorers, the best of which gives a doc's score. It stops once the memory is spent.
void add_expansion_scorers(const ScoringContext& context, const WeightedQuery::Node& leaf,
                           double min_score, std::vector<ScorerPtr>& scorers);

}  // namespace winnow

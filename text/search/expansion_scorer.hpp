// Scores a Prefix, Fuzzy or Regex leaf as the best of its terms.
#pragma once

#include <vector>

#include "text/index/term_field.hpp"
#include "text/search/scorer.hpp"
#include "text/search/weighted_query.hpp"

namespace winnow {

// Ranking holds each term of an expansion in memory, and refuses more than this in one segment.
inline constexpr size_t kMaxRankedExpansion = 500'000;

// Appends scorers, the best of which gives a doc's score.
void add_expansion_scorers(TermField field, const WeightedQuery& query,
                           const WeightedQuery::Node& leaf, std::vector<ScorerPtr>& scorers);

}  // namespace winnow

// A phrase that ends in a prefix, such as "memory le*". Each completion is tried in turn, and the
// matches are kept as a list, so that thousands of completions need one cursor between them.
#pragma once

#include "text/search/scorer.hpp"
#include "text/search/weighted_query.hpp"

namespace winnow {

// What each of these holds for each doc of its cost().
inline constexpr size_t kPhraseHitBytes = 32;

// In a field without positions, the docs with all the words. Null for none.
DocSetPtr phrase_prefix_docs(TermField field, const Query& phrase);

ScorerPtr phrase_prefix_scorer(TermField field, const WeightedQuery& query,
                               const WeightedQuery::Node& phrase);

}  // namespace winnow

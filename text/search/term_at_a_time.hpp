// Runs a query whose cursors do not fit in memory together.
//
// It reads one posting list at a time into a tally for each doc of a range. That skips nothing, but
// its memory depends neither on the number of terms nor on how many of them an expansion has.
#pragma once

#include "text/search/query_scorer.hpp"

namespace winnow {

// Both keep their results for as long a range of docs as the context's memory allows.
DocSetPtr term_at_a_time_docs(const SearchContext& context, const Query& query,
                              Approximation approximation);

// Of the whole query. Its scores are already rounded to floats, so nothing may be added to them.
ScorerPtr term_at_a_time_scorer(const ScoringContext& context);

}  // namespace winnow

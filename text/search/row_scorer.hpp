// Scores one row's text, as an index would score its doc.
#pragma once

#include <span>

#include "text/query/analyzed_text.hpp"
#include "text/search/weighted_query.hpp"

namespace winnow {

// `fields` is indexed by the leaves' field numbers.
float score_row(const WeightedQuery& query, std::span<const AnalyzedText> fields);

}  // namespace winnow

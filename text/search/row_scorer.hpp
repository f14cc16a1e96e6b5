// Scores one row's text, as an index would score its doc.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "text/query/analyzed_text.hpp"
#include "text/search/weighted_query.hpp"

namespace winnow {

// What a leaf adds to a score, or a Boolean just for matching.
struct ScorePart {
  const WeightedQuery::Node* node;
  double score;
  uint32_t frequency = 0;  // the rest is only for a leaf
  Bm25 bm25{};
  std::string_view term{};  // the row's, or the last of a phrase
};

// `fields` is indexed by the leaves' field numbers. `parts` gets those that are not 0, whose sum is
// exact in any order.
float score_row(const WeightedQuery& query, std::span<const AnalyzedText> fields,
                std::vector<ScorePart>* parts = nullptr);

}  // namespace winnow

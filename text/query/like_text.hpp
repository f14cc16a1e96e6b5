// More like this: the query for the words that tell most about a text.
//
// Which rows match must not depend on the other rows, so the text alone decides the words. Which of
// those score is left to WeightedQuery, which knows how rare they are among the rows that count.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "text/analysis/analyzer.hpp"
#include "text/query/query.hpp"

namespace winnow {

// Any of up to 256 terms, each boosted by the square root of its frequency. None without words.
std::optional<Query> like_text(Analyzer& analyzer, uint16_t field, std::string_view text);

}  // namespace winnow

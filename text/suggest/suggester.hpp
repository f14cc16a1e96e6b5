// Completes and corrects what someone has typed, with words from the rows that they may see.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "text/analysis/analyzer.hpp"
#include "text/suggest/suggestion_source.hpp"

namespace winnow {

struct Suggestion {
  std::string text;
  uint64_t rows;  // that have all of its words
};

// At most `limit`, the best first.
std::vector<Suggestion> suggest(SuggestionSource& source, Analyzer& analyzer,
                                std::string_view typed, size_t limit);

}  // namespace winnow

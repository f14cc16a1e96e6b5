// An index holds stems, and a word that is half typed or misspelt need not stem as the whole word
// does: "runni" is no prefix of "run". These functions guess at the whole word and stem that.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "text/analysis/analyzer.hpp"

namespace winnow {

// The stems, sorted, of words that start with `prefix` although the stems do not.
std::vector<std::string> stems_of_completions(Analyzer& analyzer, std::string_view prefix);

// `prefix` as it begins a stem, where the stemmer takes accents off the whole word.
std::string prefix_in_stems(Analyzer& analyzer, std::string_view prefix);

// The stems, sorted, of words within `distance` edits of `word` although the stems are further
// than that from `term`, its own.
std::vector<std::string> stems_of_corrections(Analyzer& analyzer, std::string_view word,
                                              std::string_view term, uint32_t distance);

}  // namespace winnow

// An index holds stems, and a word that is half typed or misspelt need not stem as the whole word
// does: "runni" is no prefix of "run". These functions guess at the whole word and stem that.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "text/analysis/analyzer.hpp"
#include "text/query/query.hpp"

namespace winnow {

// The stems, sorted, of words that start with `prefix` although the stems do not.
std::vector<std::string> stems_of_completions(Analyzer& analyzer, std::string_view prefix);

// The stems, sorted, of words that are within `distance` edits of `word`, or that begin so,
// although none of the Fuzzy leaves `known` matches those stems.
std::vector<std::string> stems_of_corrections(Analyzer& analyzer, std::string_view word,
                                              uint32_t distance, bool is_prefix,
                                              std::span<const Query> known);

// Of the shortest sure root that the rest of the prefix may be the start of an ending to.
size_t letters_before_an_ending(const Analyzer& analyzer, std::string_view prefix);

}  // namespace winnow

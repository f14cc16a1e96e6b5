// An index has stems, so the words that people wrote are read from a few of their rows. All come in
// lower case.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "text/analysis/analyzer.hpp"
#include "text/suggest/suggestion_source.hpp"

namespace winnow {

struct Spelling {
  std::string text;
  bool fits;  // or might, in a row that was not read
};

// A usual spelling of the term, and if possible one that begins within `edits` of `typed`.
std::optional<Spelling> find_spelling(SuggestionSource& source, Analyzer& analyzer,
                                      const std::string& term, const std::string& typed,
                                      uint32_t edits);

// The ways in which some of the rows that match `query` go on from `typed` to the end of a word.
std::set<std::string> find_completions(SuggestionSource& source, Analyzer& analyzer,
                                       const Query& query, std::string_view typed);

// The "homme" of "l'homme".
std::string_view without_elision(Analyzer& analyzer, std::string_view written);

}  // namespace winnow

// What stemmers do not tell about a language: its elided articles and its common word endings.
#pragma once

#include <string_view>
#include <vector>

namespace winnow {

// What may stand before an apostrophe and is no part of the word: the l of l'homme.
std::vector<std::string_view> elisions_of(std::string_view language);

// Endings that the language's stemmer removes or rewrites. They let a query guess at the whole
// word behind a half-typed or misspelt one.
std::vector<std::string_view> endings_of(std::string_view language);

// False only for a folded word that the language's stemmer is known to leave as it is. That is
// true of most names, numbers and hashes, and much cheaper to find out here.
bool may_have_ending(std::string_view language, std::string_view word);

}  // namespace winnow

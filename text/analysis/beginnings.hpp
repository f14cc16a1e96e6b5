// Sees to it that every beginning of a word finds it, although the index has only its stem.
//
// A query guesses at the whole word by the language's endings: "runni" may be "running", which is
// stored as "run". Where some beginning leads to no guess with the right stem, as "dy" does not to
// "die", the text gets one more token, which is the word up to there. Where a typo could hide the
// stem, as in "mkaing", it gets the word as it is spelt. So no stored index allows an ending to be
// taken off its list, or these rules to be narrowed.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace winnow {

struct AnalyzerSpec;
class TermMaker;

inline constexpr size_t kMaxGuessedBytes = 64;  // a longer word is in no language
inline constexpr size_t kMinRootCharacters = 2;

// Only endings up to this long change a root, as in runn-ing and happ-y. The others are tried only
// once their first letter has been typed.
inline constexpr size_t kMaxInflectionCharacters = 3;

// Whether such endings are tried on a root. In English they only undo a doubled letter.
bool may_inflect(const AnalyzerSpec& spec, std::string_view root);

// It lies among the stop words, where one prefix finds both, and yet equals none.
std::string beginning_term(std::string_view beginning);

// A spelling as it begins a stem, where the stemmer takes accents off the whole word.
std::string beginning_of_stems(TermMaker& maker, std::string_view beginning);

// The size of the longest beginning of the spelling `word` that does not lead to `stem`, or 0.
size_t bytes_to_store(TermMaker& maker, std::string_view word, std::string_view stem);

// Whether a typo is looked for in a root of so many letters before such an ending, or the start of
// one, whatever the stemmer makes of the misspelt word.
bool is_sure_root(size_t letters, std::string_view ending);

// Whether a query guesses the stem despite a typo, which may change what the stemmer takes off. If
// not, the text gets the word's spelling_term() too.
bool is_regular(const TermMaker& maker, std::string_view word, std::string_view stem);

// It lies among the stop words, where only a search for typos looks for it.
std::string spelling_term(std::string_view spelling);

// The spellings that a word goes through while its accents are typed apart from their letters.
std::vector<std::string> beginnings_before_accents(const TermMaker& maker,
                                                   std::string_view written);

}  // namespace winnow

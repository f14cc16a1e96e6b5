// Folds away the differences between spellings of one word: case, width, composition and accents.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace winnow {

struct Folding {
  bool turkish = false;  // I is the capital of a dotless i, and a dotted I that of i
  bool unaccent = false;
  bool look_alikes = false;  // punctuation, digits and a script's variants of one letter
};

// Sets `folded` to the word in NFKC_Casefold, with a typographic apostrophe made plain.
void fold(std::string_view word, Folding folding, std::string& folded);

// The same in bounded memory, and at most kMaxTermBytes long. False if it had to be shortened.
bool fold_to_term(std::string_view word, Folding folding, std::string& term);

void remove_accents(std::string& word);

// The word as PostgreSQL would give it to a dictionary: in lower case, yet with its ß, ς and ё.
// False if it is too long for that.
bool lower_for_dictionary(std::string_view word, Folding folding, std::string& lower);

// Cuts a long word into pieces that are cheap to fold. Returns the first and leaves the rest.
std::string_view take_piece(std::string_view& word);

// A shortened term keeps at least this much of its word, even if it then loses its accents.
inline constexpr size_t kMinKeptBytes = 64;

// What a shortened term has of its word. None for most other terms: a word may look like one.
std::optional<std::string_view> kept_beginning(std::string_view term);

// What fold_to_term() leaves out of the folded word. None if it does not shorten it.
std::optional<std::string> lost_ending(std::string_view word, Folding folding);

}  // namespace winnow

// Folds away the differences between spellings of one word: case, width, composition and accents.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace winnow {

struct Folding {
  bool turkish = false;  // I is the capital of a dotless i, and a dotted I that of i
  bool unaccent = false;
};

// Sets `folded` to the word in NFKC_Casefold, with a typographic apostrophe made plain.
void fold(std::string_view word, Folding folding, std::string& folded);

// The same in bounded memory, and at most kMaxTermBytes long. False if it had to be shortened.
bool fold_to_term(std::string_view word, Folding folding, std::string& term);

// Cuts a long word into pieces that are cheap to fold. Returns the first and leaves the rest.
std::string_view take_piece(std::string_view& word);

// What a shortened term has of its word. None for a term that is whole.
std::optional<std::string_view> kept_beginning(std::string_view term);

}  // namespace winnow

// What each character does in a word.
#pragma once

#include <cstdint>
#include <string>

namespace winnow {

enum class CharacterKind : uint8_t {
  Other,
  Mark,      // an accent or an invisible character, which stays with what it follows
  Unspaced,  // of Chinese, Japanese, Korean, Thai and their like
  Letter,
  Digit,
  // These join what is on either side.
  Apostrophe,
  Underscore,
  Hyphen,
  Ampersand,
  Dot,
  Comma,
  Slash,
};

CharacterKind kind_of(char32_t c);

inline bool is_alphanumeric(CharacterKind kind) {
  return kind == CharacterKind::Letter || kind == CharacterKind::Digit;
}

inline bool is_joiner(CharacterKind kind) { return kind >= CharacterKind::Apostrophe; }

// The ASCII character that a full-width one, an apostrophe, a quote or a hyphen looks like.
char32_t plain_form(char32_t c);

// Makes "wi-fi" into "wifi" and "1,000" into "1000", but leaves "1.5" and "3-4". It takes a word
// in plain forms.
void remove_joiners(std::string& word);

}  // namespace winnow

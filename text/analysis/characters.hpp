// What each character does in a word.
#pragma once

#include <array>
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

inline constexpr std::array<CharacterKind, 128> kAsciiKinds = [] {
  using enum CharacterKind;
  std::array<CharacterKind, 128> kinds{};
  for (int c = 'a'; c <= 'z'; ++c) kinds[c] = kinds[c - 'a' + 'A'] = Letter;
  for (int c = '0'; c <= '9'; ++c) kinds[c] = Digit;
  kinds['\''] = kinds['`'] = Apostrophe;
  kinds['_'] = Underscore;
  kinds['-'] = Hyphen;
  kinds['&'] = Ampersand;
  kinds['.'] = Dot;
  kinds[','] = kinds[';'] = Comma;
  kinds['/'] = Slash;
  return kinds;
}();

CharacterKind kind_beyond_ascii(char32_t c);

inline CharacterKind kind_of(char32_t c) {
  return c < 0x80 ? kAsciiKinds[c] : kind_beyond_ascii(c);
}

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

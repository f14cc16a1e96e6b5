// Reads and writes UTF-8 a character at a time, and takes ill-formed bytes without complaint.
#pragma once

#include <unicode/utf8.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace winnow {

inline constexpr char32_t kReplacementCharacter = 0xFFFD;
inline constexpr char32_t kLastCharacter = 0x10FFFF;

// The character at `at`, which moves past it. Ill-formed bytes read as U+FFFD.
inline char32_t next_character(std::string_view text, size_t& at) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data()) + at;
  const auto available = static_cast<int32_t>(std::min<size_t>(text.size() - at, U8_MAX_LENGTH));
  int32_t size = 0;
  UChar32 character = 0;
  U8_NEXT_OR_FFFD(bytes, size, available, character);
  at += size;
  return character;
}

inline char32_t character_at(std::string_view text, size_t at) { return next_character(text, at); }

inline void append_character(std::string& text, char32_t character) {
  if (character < 0x80) return text.push_back(static_cast<char>(character));
  char bytes[U8_MAX_LENGTH];
  size_t size = 0;
  U8_APPEND_UNSAFE(bytes, size, character);
  text.append(bytes, size);
}

// The start of the character that holds byte `at`, or the text's size.
inline size_t character_start(std::string_view text, size_t at) {
  if (at >= text.size()) return text.size();
  for (int step = 1; step < U8_MAX_LENGTH && at > 0 && U8_IS_TRAIL(text[at]); ++step) --at;
  return at;
}

inline size_t count_characters(std::string_view text) {
  return std::count_if(text.begin(), text.end(), [](char byte) { return !U8_IS_TRAIL(byte); });
}

inline bool is_ascii(std::string_view text) {
  return std::all_of(text.begin(), text.end(), [](char byte) { return U8_IS_SINGLE(byte); });
}

inline std::u32string decode_utf8(std::string_view text) {
  std::u32string characters;
  for (size_t at = 0; at < text.size();) characters += next_character(text, at);
  return characters;
}

inline std::string encode_utf8(std::u32string_view characters) {
  std::string text;
  for (const char32_t character : characters) append_character(text, character);
  return text;
}

}  // namespace winnow

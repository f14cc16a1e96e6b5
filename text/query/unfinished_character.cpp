#include "text/query/unfinished_character.hpp"

#include <unicode/uchar.h>

#include <array>
#include <utility>
#include <vector>

#include "text/analysis/utf8.hpp"
#include "text/query/query_algebra.hpp"
#include "text/query/typed_word.hpp"

namespace winnow {
namespace {

// In the order in which Unicode composes syllables of them.
constexpr std::u32string_view kInitials = U"ㄱㄲㄴㄷㄸㄹㅁㅂㅃㅅㅆㅇㅈㅉㅊㅋㅌㅍㅎ";
constexpr std::array<std::u32string_view, 21> kVowels = {
    U"ㅏ",   U"ㅐ", U"ㅑ", U"ㅒ",   U"ㅓ",   U"ㅔ",   U"ㅕ", U"ㅖ", U"ㅗ",   U"ㅗㅏ", U"ㅗㅐ",
    U"ㅗㅣ", U"ㅛ", U"ㅜ", U"ㅜㅓ", U"ㅜㅔ", U"ㅜㅣ", U"ㅠ", U"ㅡ", U"ㅡㅣ", U"ㅣ"};
constexpr std::array<std::u32string_view, 28> kFinals = {
    U"",     U"ㄱ",   U"ㄲ",   U"ㄱㅅ", U"ㄴ",   U"ㄴㅈ", U"ㄴㅎ", U"ㄷ", U"ㄹ",   U"ㄹㄱ",
    U"ㄹㅁ", U"ㄹㅂ", U"ㄹㅅ", U"ㄹㅌ", U"ㄹㅍ", U"ㄹㅎ", U"ㅁ",   U"ㅂ", U"ㅂㅅ", U"ㅅ",
    U"ㅆ",   U"ㅇ",   U"ㅈ",   U"ㅊ",   U"ㅋ",   U"ㅌ",   U"ㅍ",   U"ㅎ"};

constexpr char32_t kFirstSyllable = U'가';
constexpr char32_t kFirstFoldedInitial = U'\u1100';
constexpr size_t kSyllablesPerInitial = kVowels.size() * kFinals.size();

std::u32string keys_of(char32_t c) {
  if (c - kFirstFoldedInitial < kInitials.size()) return {kInitials[c - kFirstFoldedInitial]};
  const size_t number = c - kFirstSyllable;
  if (number >= kInitials.size() * kSyllablesPerInitial) return {c};
  return std::u32string{kInitials[number / kSyllablesPerInitial]}
      .append(kVowels.at(number / kFinals.size() % kVowels.size()))
      .append(kFinals.at(number % kFinals.size()));
}

// Those whose keys begin so, of which the first has just these keys if any has.
std::u32string syllables_from(std::u32string_view keys) {
  const auto first =
      static_cast<char32_t>(kFirstSyllable + kInitials.find(keys[0]) * kSyllablesPerInitial);
  std::u32string syllables;
  for (char32_t c = first; c < first + kSyllablesPerInitial; ++c) {
    if (keys_of(c).starts_with(keys)) syllables += c;
  }
  return syllables;
}

// Those of its script that normalisation puts before it, even if they are typed after it.
std::u32string marks_before(char32_t mark) {
  constexpr char32_t kBlockSize = 0x80;
  const auto class_of = [](char32_t c) { return u_getCombiningClass(static_cast<UChar32>(c)); };
  std::u32string marks;
  for (char32_t i = 0; class_of(mark) != 0 && i < kBlockSize; ++i) {
    const char32_t c = mark - mark % kBlockSize + i;
    if (class_of(c) != 0 && class_of(c) < class_of(mark)) marks += c;
  }
  return marks;
}

}  // namespace

Query completions_of_characters(uint16_t field, const std::string& term) {
  const auto leaf = [field](Query::Kind kind, const std::u32string& text) {
    return Query{.kind = kind, .field = field, .text = encode_utf8(text)};
  };
  const auto pattern = [&](const std::u32string& head, const std::u32string& choices,
                           const std::u32string& tail = {}) {
    return leaf(Query::Kind::Regex, head + U"[" + choices + U"]" + tail + U".*");
  };
  std::u32string head = decode_utf8(term);
  std::vector<Query> readings = {leaf(Query::Kind::Prefix, head)};
  const char32_t last = head.back();
  head.pop_back();

  if (const std::u32string marks = marks_before(last); !marks.empty()) {
    readings.push_back(pattern(head, marks, {U'+', last}));
  } else if (std::u32string keys = keys_of(last); keys[0] != last) {
    readings.push_back(pattern(head, syllables_from(keys)));
    // A vowel takes the last consonant away to the next syllable.
    if (const char32_t key = keys.back();
        keys.size() > 1 && kInitials.find(key) != std::u32string_view::npos) {
      keys.pop_back();
      const char32_t left = syllables_from(keys)[0];
      std::vector<Query> pairs = {pattern({left}, syllables_from({&key, 1}))};
      if (!head.empty()) pairs.push_back(leaf(Query::Kind::Term, head + left));
      readings.push_back(all_of(std::move(pairs)));
    }
  }
  if (readings.size() == 1) return std::move(readings[0]);
  for (Query& reading : readings) reading.tier = Query::kCompletion;
  return typed_word(std::move(readings));
}

std::u32string keystrokes(std::string_view text) {
  std::u32string keys;
  for (size_t at = 0; at < text.size();) keys += keys_of(next_character(text, at));
  return keys;
}

}  // namespace winnow

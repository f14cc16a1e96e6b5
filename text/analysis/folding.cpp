#include "text/analysis/folding.hpp"

#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>

#include <utility>

#include "columnar/interrupts.hpp"
#include "text/analysis/analyzer.hpp"
#include "text/analysis/icu_status.hpp"
#include "text/analysis/utf8.hpp"

namespace winnow {
namespace {

constexpr size_t kPieceBytes = 16384;
constexpr size_t kHashDigits = 16;
constexpr size_t kMaxKeptBytes = kMaxTermBytes - kHashDigits - 1;

using NormalizerSource = const icu::Normalizer2* (*)(UErrorCode&);

void normalize(NormalizerSource source, std::string_view text, std::string& out) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* normalizer = source(status);
  check_icu(status);
  out.clear();
  icu::StringByteSink<std::string> sink(&out);
  normalizer->normalizeUTF8(0, {text.data(), static_cast<int32_t>(text.size())}, sink, nullptr,
                            status);
  check_icu(status);
}

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
}

// The marks that writers leave out. Those of Indic scripts, Thai and kana are part of the letter,
// and so is the breve of the Cyrillic short i.
bool is_accent(char32_t c, char32_t base) {
  const auto within = [c](char32_t first, char32_t last) { return c >= first && c <= last; };
  if (c == 0x306 && base == U'и') return false;
  const bool is_hebrew_point = within(0x591, 0x5BD) || within(0x5C1, 0x5C2) || c == 0x5C7;
  const bool is_arabic_vowel = within(0x64B, 0x65F) || c == 0x670;
  return within(0x300, 0x36F) || is_hebrew_point || is_arabic_vowel;
}

// Letters with a stroke, and ligatures, have no decomposition.
void append_plain_letter(std::string& out, char32_t c) {
  static constexpr std::pair<char32_t, const char*> kLetters[] = {
      {U'æ', "ae"}, {U'ð', "d"}, {U'ø', "o"}, {U'þ', "th"}, {U'đ', "d"}, {U'ħ', "h"},
      {U'ı', "i"},  {U'ł', "l"}, {U'ŋ', "n"}, {U'œ', "oe"}, {U'ŧ', "t"}};
  for (const auto& [letter, plain] : kLetters) {
    if (c != letter) continue;
    out += plain;
    return;
  }
  append_character(out, c);
}

void remove_accents(std::string& word) {
  std::string decomposed;
  normalize(icu::Normalizer2::getNFDInstance, word, decomposed);
  std::string plain;
  char32_t base = 0;
  for (size_t at = 0; at < decomposed.size();) {
    const char32_t c = next_character(decomposed, at);
    if (is_accent(c, base)) continue;
    append_plain_letter(plain, c);
    base = c;
  }
  normalize(icu::Normalizer2::getNFCInstance, plain, word);
}

void fold_turkish(std::string_view word, std::string& folded) {
  std::string composed;
  normalize(icu::Normalizer2::getNFKCInstance, word, composed);
  replace_all(composed, "I", "ı");
  replace_all(composed, "İ", "i");
  normalize(icu::Normalizer2::getNFKCCasefoldInstance, composed, folded);
}

}  // namespace

void fold(std::string_view word, Folding folding, std::string& folded) {
  if (folding.turkish) {
    fold_turkish(word, folded);
  } else if (is_ascii(word)) {
    folded = word;
    for (char& c : folded) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    return;
  } else {
    normalize(icu::Normalizer2::getNFKCCasefoldInstance, word, folded);
  }
  replace_all(folded, "\u2019", "'");
  if (folding.unaccent) remove_accents(folded);
}

std::string_view take_piece(std::string_view& word) {
  const std::string_view piece = word.substr(0, character_start(word, kPieceBytes));
  word.remove_prefix(piece.size());
  return piece;
}

bool fold_to_term(std::string_view word, Folding folding, std::string& term) {
  fold(take_piece(word), folding, term);
  if (word.empty() && term.size() <= kMaxTermBytes) return true;

  // FNV-1a. The hash is stored, so it must be the same on every machine.
  uint64_t hash = 0xCBF29CE484222325;
  for (std::string piece = term;; fold(take_piece(word), folding, piece)) {
    for (const char byte : piece) hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001B3;
    if (word.empty()) break;
    check_interrupts();
  }
  term.resize(character_start(term, kMaxKeptBytes));
  term += '#';
  for (size_t digit = 0; digit < kHashDigits; ++digit, hash >>= 4) {
    term += "0123456789abcdef"[hash & 15];
  }
  return false;
}

// A dictionary or a stemmer may have taken the last digits for an ending.
std::optional<std::string_view> kept_beginning(std::string_view term) {
  if (term.size() <= kMinKeptBytes) return std::nullopt;
  const size_t mark = term.rfind('#');
  if (mark == std::string_view::npos || mark < kMinKeptBytes) return std::nullopt;
  const std::string_view hash = term.substr(mark + 1);
  const size_t digits = std::min(hash.find_first_not_of("0123456789abcdef"), hash.size());
  if (digits < kHashDigits / 2) return std::nullopt;
  return term.substr(0, mark);
}

std::optional<std::string> lost_ending(std::string_view word, Folding folding) {
  std::string ending;
  fold(take_piece(word), folding, ending);
  if (word.empty() && ending.size() <= kMaxTermBytes) return std::nullopt;
  ending.erase(0, character_start(ending, kMaxKeptBytes));
  for (std::string piece; !word.empty(); ending += piece) {
    check_interrupts();
    fold(take_piece(word), folding, piece);
  }
  return ending;
}

}  // namespace winnow

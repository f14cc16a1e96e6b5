#include "text/analysis/folding.hpp"

#include <unicode/bytestream.h>
#include <unicode/casemap.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <utility>

#include "columnar/interrupts.hpp"
#include "text/analysis/analyzer.hpp"
#include "text/analysis/characters.hpp"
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

bool within(char32_t c, char32_t first, char32_t last) { return c >= first && c <= last; }

bool is_vowel_point(char32_t c) {
  const bool is_hebrew = within(c, 0x591, 0x5BD) || within(c, 0x5C1, 0x5C2) || c == 0x5C7;
  return is_hebrew || within(c, 0x64B, 0x65F) || c == 0x670;
}

// The marks that writers leave out. Those of Indic scripts, Thai and kana are part of the letter,
// and so is the breve of the Cyrillic short i.
bool is_accent(char32_t c, char32_t base) {
  if (c == 0x306 && base == U'и') return false;
  return within(c, 0x300, 0x36F) || is_vowel_point(c);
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

// Of a case-folded character, the variant that stands for all, or 0 if it can be left out.
char32_t common_variant(char32_t c, char32_t previous) {
  static constexpr std::pair<char32_t, char32_t> kVariants[] = {
      {U'ș', U'ş'},   {U'ț', U'ţ'},  // Romanian, as every version of its stemmer knows them
      {U'ѐ', U'е'},   {U'ё', U'е'},   {U'ѝ', U'и'},    // Cyrillic
      {0x622, 0x627}, {0x623, 0x627}, {0x625, 0x627},  // alef with a madda or a hamza
      {0x629, 0x647}, {0x640, 0},     {0x649, 0x64A},  // teh marbuta, tatweel, alef maksura
      {0x671, 0x627}, {0x6A9, 0x643}, {0x6C0, 0x647},  // alef wasla; Persian kaf and heh
      {0x6C1, 0x647}, {0x6CC, 0x64A},                  // Urdu heh, Persian yeh
      {0x901, 0x902}, {0x929, 0x928}, {0x931, 0x930},  // candrabindu; letters with a nukta
      {0x934, 0x933}, {0x93C, 0},     {0x2044, '/'},  {0x2215, '/'}};  // in ½ and in ㎧
  if (c < 0x80) return c;
  const auto* variant = std::ranges::lower_bound(kVariants, std::pair(c, char32_t{0}));
  if (variant != std::end(kVariants) && variant->first == c) return variant->second;
  const auto character = static_cast<UChar32>(c);
  if (u_isdigit(character) != 0) return '0' + u_charDigitValue(character);

  // Greek drops its accents in capitals, and Cyrillic shows stress only in textbooks.
  const bool is_stress = within(c, 0x300, 0x301) && within(previous, 0x400, 0x4FF);
  if (is_stress || is_vowel_point(c) || (c == 0x307 && previous == 'i')) return 0;
  if (!within(c, 0x390, 0x3CE) && !within(c, 0x1F00, 0x1FFF)) return c;
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* decomposer = icu::Normalizer2::getNFDInstance(status);
  check_icu(status);
  icu::UnicodeString parts;
  return decomposer->getDecomposition(character, parts) != 0 ? parts.char32At(0) : c;
}

void unify_variants(std::string& word, bool keeps_dotless_i) {
  // Letters that are also written as two: a French ligature, and Bengali's and Malayalam's finals.
  static constexpr std::pair<char32_t, const char*> kLigatures[] = {{U'œ', "oe"},
                                                                    {0x9CE, "\u09A4\u09CD"},
                                                                    {0xD7A, "\u0D23\u0D4D"},
                                                                    {0xD7B, "\u0D28\u0D4D"},
                                                                    {0xD7C, "\u0D30\u0D4D"},
                                                                    {0xD7D, "\u0D32\u0D4D"},
                                                                    {0xD7E, "\u0D33\u0D4D"}};
  std::string unified;
  char32_t previous = 0;
  for (size_t at = 0; at < word.size();) {
    const char32_t c = next_character(word, at);
    const auto* ligature =
        std::ranges::find(kLigatures, c, [](const auto& each) { return each.first; });
    if (ligature != std::end(kLigatures)) {
      unified += ligature->second;
    } else if (c == U'ı' && !keeps_dotless_i) {
      unified += 'i';
    } else if (const char32_t variant = common_variant(c, previous)) {
      append_character(unified, variant);
    }
    previous = c;
  }
  word = std::move(unified);
}

std::string with_plain_punctuation(std::string_view word) {
  std::string plain;
  for (size_t at = 0; at < word.size();) {
    append_character(plain, plain_form(next_character(word, at)));
  }
  return plain;
}

void fold_turkish(std::string_view word, std::string& folded) {
  std::string composed;
  normalize(icu::Normalizer2::getNFKCInstance, word, composed);
  replace_all(composed, "I", "ı");
  replace_all(composed, "İ", "i");
  normalize(icu::Normalizer2::getNFKCCasefoldInstance, composed, folded);
}

}  // namespace

void remove_accents(std::string& word) {
  if (is_ascii(word)) return;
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

void fold(std::string_view word, Folding folding, std::string& folded) {
  if (!folding.turkish && is_ascii(word)) {
    folded = word;
    for (char& c : folded) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    if (folding.look_alikes) std::ranges::replace(folded, '`', '\'');
    return;
  }
  // Before NFKC, which makes a space and an accent of some apostrophes.
  const std::string plain = folding.look_alikes ? with_plain_punctuation(word) : std::string(word);
  if (folding.turkish) {
    fold_turkish(plain, folded);
  } else {
    normalize(icu::Normalizer2::getNFKCCasefoldInstance, plain, folded);
  }
  replace_all(folded, "\u2019", "'");
  if (folding.look_alikes) unify_variants(folded, folding.turkish);
  if (folding.unaccent) remove_accents(folded);
}

bool lower_for_dictionary(std::string_view word, Folding folding, std::string& lower) {
  if (folding.look_alikes && word.size() > kMaxTermBytes) return false;
  if (!folding.look_alikes || (is_ascii(word) && !folding.turkish)) {
    folding.unaccent = false;
    fold_to_term(word, folding, lower);
    return true;
  }
  std::string composed;
  normalize(icu::Normalizer2::getNFKCInstance, with_plain_punctuation(word), composed);
  replace_all(composed, "İ", "i");
  replace_all(composed, "\u00AD", "");  // a soft hyphen
  lower.clear();
  UErrorCode status = U_ZERO_ERROR;
  icu::StringByteSink<std::string> sink(&lower);
  icu::CaseMap::utf8ToLower(folding.turkish ? "tr" : "", 0, composed, sink, nullptr, status);
  check_icu(status);
  return lower.size() <= kMaxTermBytes;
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

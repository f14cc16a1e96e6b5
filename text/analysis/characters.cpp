#include "text/analysis/characters.hpp"

#include <unicode/uchar.h>
#include <unicode/uscript.h>

#include <string_view>

#include "text/analysis/utf8.hpp"

namespace winnow {
namespace {

using Kind = CharacterKind;

constexpr char32_t kZeroWidthSpace = U'\u200B';

bool is_unspaced(UChar32 c) {
  if (c < 0xE00) return false;
  UErrorCode status = U_ZERO_ERROR;
  const UScriptCode script = uscript_getScript(c, &status);
  return script == USCRIPT_HAN || script == USCRIPT_HIRAGANA || script == USCRIPT_HANGUL ||
         script == USCRIPT_BOPOMOFO || u_hasBinaryProperty(c, UCHAR_IDEOGRAPHIC) != 0 ||
         u_getIntPropertyValue(c, UCHAR_WORD_BREAK) == U_WB_KATAKANA ||
         u_getIntPropertyValue(c, UCHAR_LINE_BREAK) == U_LB_COMPLEX_CONTEXT;
}

// Such as ㎏ and ㎡, which East Asian keyboards have as one character.
bool is_unit(UChar32 c) { return (c >= 0x3371 && c <= 0x337A) || (c >= 0x3380 && c <= 0x33DF); }

bool is_digit(char c) { return c >= '0' && c <= '9'; }

// Whether the joiner at `at` is all that tells this number from another.
bool is_part_of_number(std::string_view word, size_t at) {
  constexpr size_t kGroupDigits = 3;
  constexpr ptrdiff_t kLongNumberDigits = 7;  // a telephone number, an ISBN or a date
  if (at == 0 || at + 1 == word.size() || !is_digit(word[at - 1]) || !is_digit(word[at + 1])) {
    return false;
  }
  if (word[at] == '.' || word[at] == '/') return true;
  const std::string_view group = word.substr(at + 1, kGroupDigits);
  if (std::ranges::count_if(group, is_digit) == kGroupDigits) return false;
  return std::ranges::count_if(word, is_digit) < kLongNumberDigits;
}

}  // namespace

char32_t plain_form(char32_t c) {
  constexpr std::u32string_view kApostrophes =
      U"\u00B4\u02B9\u02BB\u02BC\u02BD\u02C8\u02CA\u02CB\u05F3\u1FBD\u1FBF\u1FEF\u1FFD"
      U"\u2018\u2019\u201A\u201B\u2032\u2035\uA78B\uA78C";
  constexpr std::u32string_view kQuotes =
      U"\u00AB\u00BB\u02BA\u02DD\u02EE\u201C\u201D\u201E\u201F\u2033\u2036\u2039\u203A\u275D\u275E"
      U"\u2E42\u300C\u300D\u300E\u300F\u301D\u301E\u301F\uFF62\uFF63";
  constexpr std::u32string_view kHyphens = U"\u058A\u05BE\u2010\u2011\u2012\u2013\u2212\uFE63";
  constexpr char32_t kFullWidthShift = U'\uFF01' - '!';
  if (c >= U'\uFF01' && c <= U'\uFF5E') c -= kFullWidthShift;
  if (c < 0x80) return c == '`' ? '\'' : c;
  // Nearly all that is asked about is a letter of a cased script, or an ideograph.
  const uint32_t category = U_GET_GC_MASK(static_cast<UChar32>(c));
  if ((category & (U_GC_LC_MASK | U_GC_LO_MASK)) != 0 && c != U'\uA78B' && c != U'\uA78C') return c;
  if (c == U'\u266F') return '#';  // the sharp of music, and of C#
  if (kApostrophes.find(c) != std::u32string_view::npos) return '\'';
  if (kQuotes.find(c) != std::u32string_view::npos) return '"';
  return kHyphens.find(c) != std::u32string_view::npos ? '-' : c;
}

CharacterKind kind_beyond_ascii(char32_t c) {
  c = plain_form(c);
  if (c < 0x80) return kAsciiKinds[c];
  // Catalan's middle dot and Hebrew's gershayim.
  if (c == U'\u00B7' || c == U'\u05F4') return Kind::Underscore;
  // Half-width sound marks are letters by category.
  if (c == U'\uFF9E' || c == U'\uFF9F') return Kind::Mark;

  const auto character = static_cast<UChar32>(c);
  const uint32_t category = U_GET_GC_MASK(character);
  if ((category & U_GC_LC_MASK) != 0) return Kind::Letter;
  if ((category & (U_GC_M_MASK | U_GC_CF_MASK)) != 0) {
    return c == kZeroWidthSpace ? Kind::Other : Kind::Mark;
  }
  if ((category & (U_GC_ND_MASK | U_GC_NO_MASK)) != 0) return Kind::Digit;
  if ((category & (U_GC_L_MASK | U_GC_NL_MASK)) != 0) {
    return is_unspaced(character) ? Kind::Unspaced : Kind::Letter;
  }
  if (is_unit(character)) return Kind::Letter;
  return u_hasBinaryProperty(character, UCHAR_RADICAL) != 0 ? Kind::Unspaced : Kind::Other;
}

void remove_joiners(std::string& word) {
  std::string kept;
  size_t copied = 0;
  for (size_t at = 0; at < word.size();) {
    if (word[at] >= 'a' && word[at] <= 'z') {
      ++at;
      continue;
    }
    const size_t start = at;
    const char32_t c = next_character(word, at);
    if ((!is_joiner(kind_of(c)) && c != '"') || is_part_of_number(word, start)) continue;
    kept.append(word, copied, start - copied);
    copied = at;
  }
  if (copied > 0) word.replace(0, copied, kept);
}

}  // namespace winnow

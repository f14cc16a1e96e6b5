#include "text/analysis/word_scanner.hpp"

#include <unicode/uchar.h>

#include <utility>

#include "columnar/interrupts.hpp"
#include "text/analysis/analyzer.hpp"
#include "text/analysis/utf8.hpp"

namespace winnow {
namespace {

using Kind = CharacterKind;

constexpr size_t kMaxParts = 64;        // of a word; what follows is another
constexpr size_t kMaxCharacters = 240;  // that are read at once; a token's width can count them
constexpr size_t kMaxSlashed = 8;       // characters: I/O and TCP/IP are words, and a path is not

enum class Shape : uint8_t { Separator, Upper, Lower, Uncased, Mark };

Shape shape_of(char32_t c) {
  const uint32_t category = U_GET_GC_MASK(static_cast<UChar32>(c));
  if ((category & (U_GC_LU_MASK | U_GC_LT_MASK)) != 0) return Shape::Upper;
  if ((category & U_GC_LL_MASK) != 0) return Shape::Lower;
  if ((category & (U_GC_L_MASK | U_GC_N_MASK)) != 0) return Shape::Uncased;
  return (category & (U_GC_M_MASK | U_GC_CF_MASK)) != 0 ? Shape::Mark : Shape::Separator;
}

// A hash or a key, whose letters and digits mean nothing apart.
bool looks_random(std::string_view word, size_t changes) {
  constexpr size_t kMaxChanges = 7;
  constexpr size_t kMaxHexChanges = 2;
  if (changes <= kMaxHexChanges) return false;
  return changes > kMaxChanges ||
         word.find_first_not_of("0123456789abcdefABCDEFx") == std::string_view::npos;
}

bool is_hebrew(char32_t c) { return c >= U'\u05D0' && c <= U'\u05EA'; }

// Persian joins a word's parts with this invisible character, or with a space, or with nothing. In
// other scripts it only shapes the letters.
bool is_half_space(std::string_view text, size_t at) {
  if (at == 0 || !text.substr(at).starts_with("\u200C")) return false;
  const char32_t before = character_at(text, character_start(text, at - 1));
  return ublock_getCode(static_cast<UChar32>(before)) == UBLOCK_ARABIC;
}

// Vowels of Thai, Lao and Hangul that are letters by category, yet never begin a syllable.
bool continues_syllable(char32_t c) {
  constexpr std::u32string_view kVowels = U"\u0E30\u0E32\u0E33\u0E45\u0EB0\u0EB2\u0EB3";
  if (c > U'\u1200' && c < U'\uD7B0') return c == U'\u200B';
  const int32_t jamo = u_getIntPropertyValue(static_cast<UChar32>(c), UCHAR_HANGUL_SYLLABLE_TYPE);
  return jamo == U_HST_VOWEL_JAMO || jamo == U_HST_TRAILING_JAMO ||
         kVowels.find(c) != std::u32string_view::npos;
}

}  // namespace

bool begins_identifier_part(char32_t c) {
  const Shape shape = shape_of(c);
  return shape != Shape::Separator && shape != Shape::Mark;
}

size_t find_case_change(std::string_view word, size_t at) {
  Shape previous = shape_of(next_character(word, at));
  while (at < word.size()) {
    size_t next = at;
    const Shape shape = shape_of(next_character(word, next));
    if (shape == Shape::Separator) break;
    if (shape == Shape::Upper) {
      const bool starts_word =
          next < word.size() && shape_of(character_at(word, next)) == Shape::Lower;
      if (previous == Shape::Lower || starts_word) break;
    }
    if (shape != Shape::Mark) previous = shape;
    at = next;
  }
  return at;
}

inline CharacterKind WordScanner::kind_at(size_t at) const {
  return at < text_.size() ? kind_of(character_at(text_, at)) : Kind::Other;
}

inline size_t WordScanner::after(size_t at) const {
  if (at < text_.size()) next_character(text_, at);
  return at;
}

inline void WordScanner::add(size_t begin, size_t end, size_t position, Role role, size_t width) {
  tokens_.push_back({.term = text_.substr(begin, end - begin),
                     .position = static_cast<uint32_t>(position),
                     .begin = static_cast<uint32_t>(begin),
                     .end = static_cast<uint32_t>(end),
                     .role = role,
                     .width = static_cast<uint8_t>(width)});
}

size_t WordScanner::scan(std::string_view text, size_t at, bool finds_words) {
  text_ = text;
  parts_.clear();
  tokens_.clear();
  const Kind kind = kind_at(at);
  if (kind == Kind::Unspaced) return scan_characters(at, finds_words);
  return is_alphanumeric(kind) ? scan_joined(at) : after(at);
}

size_t WordScanner::scan_joined(size_t at) {
  Part run = {at, end_of_run(at), Gap::Space, Bond::None};
  add_parts(run, false);
  size_t end = end_of_signs(run.end);
  for (; end == run.end && end < text_.size() && parts_.size() < kMaxParts;
       end = end_of_signs(run.end)) {
    const char32_t last = character_at(text_, character_start(text_, end - 1));
    const bool is_tie = (text_[end] == '"' && is_hebrew(last)) || is_half_space(text_, end);
    const Kind joiner = is_tie ? Kind::Underscore : kind_at(end);
    if (!is_joiner(joiner)) break;
    size_t next = after(end);
    while (joiner == Kind::Underscore && next < text_.size() && text_[next] == '_') ++next;
    const Kind next_kind = kind_at(next);
    const bool is_in_number = kind_of(last) == Kind::Digit && next_kind == Kind::Digit;
    if (!is_alphanumeric(next_kind) || (joiner == Kind::Comma && !is_in_number)) break;

    const std::string_view before = text_.substr(run.begin, end - run.begin);
    const bool is_loose =
        joiner == Kind::Hyphen || joiner == Kind::Ampersand || joiner == Kind::Slash;
    const Gap gap = joiner < Kind::Dot ? Gap::Hyphen : joiner < Kind::Slash ? Gap::Dot : Gap::Slash;
    run = {next, end_of_run(next), gap, is_loose ? Bond::Loose : Bond::Tight};
    add_parts(run, joiner == Kind::Apostrophe
                       ? apostrophes_.is_inner(before, text_.substr(next, run.end - next))
                       : joiner == Kind::Dot && is_in_number && is_decimal_point(end));
    if (run.end - parts_.back().begin > kMaxTermBytes) check_interrupts();
  }

  const bool is_signed = end != run.end;
  for (size_t i = 0; i < parts_.size(); ++i) {
    add(parts_[i].begin, parts_[i].end, i, parts_[i].role);
    tokens_.back().bond = parts_[i].bond;
    add_wholes(i, parts_.size() - (is_signed ? 1 : 0));
  }
  if (is_signed) add(parts_.back().begin, end, parts_.size() - 1, Role::Signed);
  return end;
}

// Of letters, digits and their marks.
size_t WordScanner::end_of_run(size_t at) const {
  while (at < text_.size() && U8_IS_SINGLE(text_[at]) && is_alphanumeric(kind_of(text_[at]))) ++at;
  for (uint16_t count = 1; at < text_.size(); ++count) {
    if (count == 0) check_interrupts();
    size_t next = at;
    const Kind kind = kind_of(next_character(text_, next));
    if (kind == Kind::Mark ? is_half_space(text_, at) : !is_alphanumeric(kind)) break;
    at = next;
  }
  return at;
}

void WordScanner::add_parts(Part run, bool extends_last) {
  if (!splits_at_case_ || run.end - run.begin > 2 * kMaxParts) {
    return split_at_digits(run, extends_last);
  }
  const std::string_view text = text_.substr(0, run.end);
  for (Part part = run; part.begin < run.end; part = {part.end, 0, Gap::Nothing, Bond::Tight}) {
    part.end = find_case_change(text, part.begin);
    split_at_digits(part, std::exchange(extends_last, false));
  }
}

void WordScanner::split_at_digits(Part part, bool extends_last) {
  const size_t first = parts_.size();
  parts_.push_back(part);
  if (part.end - part.begin <= kMaxParts) {
    Kind previous = kind_at(part.begin);
    for (size_t at = part.begin; at < part.end;) {
      const size_t start = at;
      const Kind kind = kind_of(next_character(text_, at));
      if (kind == Kind::Mark || std::exchange(previous, kind) == kind) continue;
      parts_.back().end = start;
      parts_.push_back({start, part.end, Gap::Nothing, Bond::Tight, Role::Fragment});
    }
  }
  if (looks_random(text_.substr(part.begin, part.end - part.begin), parts_.size() - first - 1)) {
    parts_.resize(first + 1);
    parts_.back() = part;
  }
  // The digits are what counts, since the letter of "s3" may be a stop word.
  if (parts_.size() > first + 1 && kind_at(part.begin) == Kind::Letter && !extends_last) {
    std::swap(parts_[first].role, parts_[first + 1].role);
  }
  if (!extends_last) return;
  parts_[first - 1].end = parts_[first].end;
  parts_.erase(parts_.begin() + static_cast<ptrdiff_t>(first));
}

// C++, Notepad++, C# and A+, but not a+b or issue#12.
size_t WordScanner::end_of_signs(size_t at) const {
  const auto sign_at = [this](size_t i) {
    return i < text_.size() ? plain_form(character_at(text_, i)) : 0;
  };
  const char32_t sign = sign_at(at);
  const size_t begin = parts_.back().begin;
  if ((sign != '+' && sign != '#') || kind_at(begin) != Kind::Letter) return at;
  const bool is_double = sign == '+' && sign_at(after(at)) == '+';
  if (!is_double && after(begin) != at) return at;
  const size_t end = is_double ? after(after(at)) : after(at);
  const Kind next = kind_at(end);
  return next == Kind::Letter || (next == Kind::Digit && sign == '+' && !is_double) ? at : end;
}

// Of a dot between digits: whether it is the number's only one, unlike a version's or a date's.
bool WordScanner::is_decimal_point(size_t at) const {
  const Part& whole = parts_.back();
  if (whole.gap == Gap::Dot && kind_at(parts_[parts_.size() - 2].end) == Kind::Dot &&
      kind_at(whole.begin) == Kind::Digit &&
      kind_at(character_start(text_, parts_[parts_.size() - 2].end - 1)) == Kind::Digit) {
    return false;
  }
  for (at = after(at); kind_at(at) == Kind::Digit;) at = after(at);
  return kind_at(at) != Kind::Dot || kind_at(after(at)) != Kind::Digit;
}

// Those that begin with the part `first`, and lie among the first `count`.
void WordScanner::add_wholes(size_t first, size_t count) {
  const auto extend = [&](size_t end, Gap widest) {
    while (end < count && parts_[end].gap <= widest) ++end;
    return end;
  };
  const auto add_whole = [&](size_t end) {
    add(parts_[first].begin, parts_[end - 1].end, first, Role::Whole, end - first);
  };
  size_t end = first + 1;
  for (const Gap level : {Gap::Nothing, Gap::Hyphen, Gap::Dot, Gap::Slash}) {
    if (parts_[first].gap <= level) break;
    const size_t wider = extend(end, level);
    const size_t begin = parts_[first].begin;
    if (level == Gap::Slash && wider > end &&
        count_characters(text_.substr(begin, parts_[wider - 1].end - begin)) > kMaxSlashed) {
      break;
    }
    if (wider > std::exchange(end, wider)) add_whole(end);
  }

  // Some of a longer run: the Wi-Fi of Wi-Fi-enabled, and the 1.2 and v1.2 of v1.2.3.
  if (count < 3 || first + 1 >= count) return;
  const auto begins_version = [&](size_t i) {
    return i + 2 < count && parts_[i].gap != Gap::Dot && parts_[i + 1].gap == Gap::Dot &&
           parts_[i + 2].gap == Gap::Dot && kind_at(parts_[i].end) == Kind::Dot &&
           kind_at(parts_[i + 1].begin) == Kind::Digit;
  };
  if (begins_version(first)) return add_whole(first + 2);
  if (parts_[first].gap == Gap::Nothing) return;
  const Part& next = parts_[first + 1];
  const bool is_among_more = first + 2 < count && parts_[first + 2].gap == next.gap;
  const bool are_words = kind_at(parts_[first].begin) == Kind::Letter &&
                         kind_at(next.begin) == Kind::Letter && next.bond == Bond::Loose;
  if (next.gap == Gap::Hyphen && are_words) {
    if (is_among_more || parts_[first].gap == Gap::Hyphen) add_whole(first + 2);
  } else if (next.gap == Gap::Nothing && begins_version(first + 1)) {
    add_whole(first + 3);
  }
}

// A character is what a reader takes for one: with its marks, and in Thai with its vowels.
size_t WordScanner::end_of_character(size_t at) const {
  const auto first = static_cast<UChar32>(next_character(text_, at));
  if (u_hasBinaryProperty(first, UCHAR_LOGICAL_ORDER_EXCEPTION) != 0 &&
      kind_at(at) == Kind::Unspaced) {
    at = after(at);
  }
  for (const size_t limit = std::min(text_.size(), at + kMaxParts); at < limit;) {
    size_t next = at;
    const char32_t c = next_character(text_, next);
    if (kind_of(c) != Kind::Mark && !continues_syllable(c)) break;
    at = next;
  }
  return at;
}

size_t WordScanner::scan_characters(size_t at, bool finds_words) {
  for (; parts_.size() < kMaxCharacters && kind_at(at) == Kind::Unspaced; at = parts_.back().end) {
    parts_.push_back({at, end_of_character(at), Gap::Nothing});
  }
  if (finds_words) find_words(kind_at(at) == Kind::Unspaced);

  for (size_t i = 0; i < parts_.size(); ++i) {
    const Part& part = parts_[i];
    add(part.begin, part.end, i, Role::Character);
    if (i + 1 < parts_.size()) {
      add(part.begin, parts_[i + 1].end, i, Role::Pair);
    } else if (kind_at(part.end) == Kind::Unspaced) {
      add(part.begin, end_of_character(part.end), i, Role::Pair);
    }
    if (part.gap == Gap::Nothing) continue;
    size_t end = i + 1;
    while (end < parts_.size() && parts_[end].gap == Gap::Nothing) ++end;
    add(part.begin, parts_[end - 1].end, i, Role::Whole, end - i);
  }
  return parts_.back().end;
}

// Gives a gap to each character that begins a word. A word that may go on is left for later.
void WordScanner::find_words(bool is_cut_short) {
  if (!breaker_) breaker_ = std::make_unique<WordBreaker>();
  const size_t begin = parts_[0].begin;
  auto part = parts_.begin();
  auto last_start = part;
  part->gap = Gap::Space;
  for (const WordBreaker::Word& word :
       breaker_->split(text_.substr(begin, parts_.back().end - begin))) {
    while (part != parts_.end() && part->begin < begin + word.begin) ++part;
    if (part == parts_.end() || part->begin != begin + word.begin) continue;
    part->gap = Gap::Space;
    last_start = part;
  }
  if (is_cut_short && last_start != parts_.begin()) parts_.erase(last_start, parts_.end());
}

}  // namespace winnow

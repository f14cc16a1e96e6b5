#include "text/query/regex_parser.hpp"

#include <unicode/uchar.h>
#include <unicode/uniset.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <utility>

#include "columnar/error.hpp"
#include "columnar/interrupts.hpp"
#include "text/analysis/analyzer.hpp"
#include "text/analysis/folding.hpp"
#include "text/analysis/icu_status.hpp"
#include "text/analysis/literals.hpp"
#include "text/analysis/utf8.hpp"
#include "text/query/limits.hpp"

namespace winnow {
namespace {

[[noreturn]] void reject(const std::string& reason) {
  throw Error(Error::Kind::InvalidRegex, "invalid regular expression: " + reason);
}

Regex one_of(const icu::UnicodeSet& set) {
  Regex node{.kind = Regex::Kind::Character};
  for (int32_t i = 0; i < set.getRangeCount(); ++i) {
    node.ranges.push_back(
        {static_cast<char32_t>(set.getRangeStart(i)), static_cast<char32_t>(set.getRangeEnd(i))});
  }
  return node;
}

Regex literal(char32_t character) {
  std::string folded;
  fold(encode_utf8({&character, 1}), {}, folded);
  Regex sequence;
  for (const char32_t c : decode_utf8(folded)) {
    sequence.children.push_back({.kind = Regex::Kind::Character, .ranges = {{c, c}}});
  }
  return sequence;
}

icu::UnicodeSet named_class(std::string_view name) {
  static constexpr std::pair<std::string_view, uint32_t> kClasses[] = {
      {"alnum", U_GC_L_MASK | U_GC_M_MASK | U_GC_ND_MASK},
      {"alpha", U_GC_L_MASK | U_GC_M_MASK},
      {"digit", U_GC_ND_MASK},
      {"lower", U_GC_LC_MASK},
      {"punct", U_GC_P_MASK | U_GC_S_MASK},
      {"space", U_GC_Z_MASK},
      {"upper", U_GC_LC_MASK},
      {"word", U_GC_L_MASK | U_GC_M_MASK | U_GC_ND_MASK | U_GC_PC_MASK}};
  icu::UnicodeSet set;
  if (name == "xdigit") return set.add('0', '9').add('a', 'f');
  // ICU goes through all of Unicode to make one.
  static std::array<std::optional<icu::UnicodeSet>, std::size(kClasses)> made;
  for (size_t i = 0; i < made.size(); ++i) {
    if (kClasses[i].first != name) continue;
    std::optional<icu::UnicodeSet>& members = made[i];
    if (members) return *members;
    UErrorCode status = U_ZERO_ERROR;
    set.applyIntPropertyValue(UCHAR_GENERAL_CATEGORY_MASK, static_cast<int32_t>(kClasses[i].second),
                              status);
    check_icu(status);
    return members.emplace(set);
  }
  reject("unknown character class " + excerpt(name));
}

class RegexParser {
 public:
  explicit RegexParser(std::string_view pattern) : pattern_(decode_utf8(pattern)) {}

  Regex parse() {
    Regex regex = parse_choice(0);
    if (!at_end()) reject("parentheses are not balanced");
    return regex;
  }

 private:
  bool at_end() const { return at_ == pattern_.size(); }
  char32_t peek(size_t ahead = 0) const {
    return at_ + ahead < pattern_.size() ? pattern_[at_ + ahead] : 0;
  }
  bool take(char32_t character) {
    if (at_end() || peek() != character) return false;
    ++at_;
    return true;
  }

  Regex parse_choice(size_t depth) {
    if (depth > kMaxParentheses) throw_too_deep(kMaxParentheses);
    check_recursion();
    Regex choice{.kind = Regex::Kind::Choice};
    do {
      choice.children.push_back(parse_sequence(depth));
    } while (take('|'));
    return choice;
  }

  // A pattern always matches a whole term, so anchors at the ends of a branch add nothing.
  Regex parse_sequence(size_t depth) {
    Regex sequence;
    take('^');
    while (!at_end() && peek() != '|' && peek() != ')') {
      check_interrupts();
      if (peek() == '$' && (peek(1) == 0 || peek(1) == '|' || peek(1) == ')')) {
        ++at_;
      } else {
        sequence.children.push_back(parse_repeat(parse_atom(depth)));
      }
    }
    return sequence;
  }

  Regex parse_atom(size_t depth) {
    const char32_t character = pattern_[at_++];
    switch (character) {
      case '(':
        return parse_group(depth);
      case '[':
        return one_of(parse_brackets());
      case '.':
        return {.kind = Regex::Kind::Character, .ranges = {{0, kLastCharacter}}};
      case '\\': {
        icu::UnicodeSet set;
        return add_class_escape(set) ? one_of(set) : literal(parse_escape());
      }
      case '*':
      case '+':
      case '?':
      case '{':
        reject("a quantifier has nothing to repeat");
      case '^':
      case '$':
        reject("an anchor must be at an end of the pattern");
      default:
        return literal(character);
    }
  }

  Regex parse_group(size_t depth) {
    if (take('?') && !take(':')) reject("look-around and flags are not supported");
    Regex group = parse_choice(depth + 1);
    if (!take(')')) reject("parentheses are not balanced");
    return group;
  }

  Regex parse_repeat(Regex atom) {
    Regex repeat{.kind = Regex::Kind::Repeat, .max = Regex::kUnbounded};
    if (take('+')) {
      repeat.min = 1;
    } else if (take('?')) {
      repeat.max = 1;
    } else if (take('{')) {
      repeat.min = repeat.max = parse_count();
      if (take(',')) repeat.max = peek() == '}' ? Regex::kUnbounded : parse_count();
      if (!take('}') || repeat.min > repeat.max) reject("invalid repetition count");
    } else if (!take('*')) {
      return atom;
    }
    take('?');  // laziness does not change what matches
    repeat.children.push_back(std::move(atom));
    return repeat;
  }

  uint32_t parse_count() {
    const size_t start = at_;
    uint32_t count = 0;
    for (; peek() >= '0' && peek() <= '9'; ++at_) {
      count = count * 10 + (peek() - '0');
      if (count > kMaxTermBytes) reject("a repetition count is above the limit of 255");
    }
    if (at_ == start) reject("invalid repetition count");
    return count;
  }

  // After a backslash: \d, \s, \w and their complements.
  bool add_class_escape(icu::UnicodeSet& set) {
    const char32_t letter = peek() | 0x20;
    if (letter != 'd' && letter != 's' && letter != 'w') return false;
    icu::UnicodeSet members = named_class(letter == 'd'   ? "digit"
                                          : letter == 's' ? "space"
                                                          : "word");
    set.addAll(pattern_[at_++] == letter ? members : members.complement());
    return true;
  }

  char32_t parse_escape() {
    if (at_end()) reject("the pattern ends in a backslash");
    const char32_t character = pattern_[at_++];
    if (character < 0x80 && u_isalnum(static_cast<UChar32>(character)) != 0) {
      reject("the escape \\" + encode_utf8({&character, 1}) + " is not supported");
    }
    return character;
  }

  icu::UnicodeSet parse_brackets() {
    const bool is_negated = take('^');
    icu::UnicodeSet set;
    do {
      add_bracket_item(set);
    } while (!take(']'));
    return is_negated ? set.complement() : set;
  }

  void add_bracket_item(icu::UnicodeSet& set) {
    check_interrupts();
    if (peek() == '[' && peek(1) == ':') {
      const size_t end = pattern_.find(U":]", at_ + 2);
      if (end == std::u32string::npos) reject("brackets are not balanced");
      set.addAll(named_class(encode_utf8(pattern_.substr(at_ + 2, end - at_ - 2))));
      at_ = end + 2;
      return;
    }
    const bool is_escaped = take('\\');
    if (is_escaped && add_class_escape(set)) return;
    const UChar32 first = parse_bracket_character(is_escaped);
    UChar32 last = first;
    if (peek(1) != ']' && take('-')) last = parse_bracket_character(take('\\'));
    if (last < first) reject("a character range is backwards");
    set.add(first, last);
    constexpr UChar32 kLastCased = 0x1E943;
    for (UChar32 c = first; c <= std::min(last, kLastCased); ++c) {
      const UChar32 folded = u_foldCase(c, U_FOLD_CASE_DEFAULT);
      if (folded != c) set.add(folded);
    }
  }

  UChar32 parse_bracket_character(bool is_escaped) {
    if (at_end()) reject("brackets are not balanced");
    return static_cast<UChar32>(is_escaped ? parse_escape() : pattern_[at_++]);
  }

  std::u32string pattern_;
  size_t at_ = 0;
};

}  // namespace

Regex parse_regex(std::string_view pattern) {
  if (pattern.size() > kMaxRegexBytes) {
    throw_past_limit("regular expression is too long", kMaxRegexBytes, "bytes");
  }
  return RegexParser(pattern).parse();
}

}  // namespace winnow

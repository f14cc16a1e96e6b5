// A query as the user gave it, before any analyzer has seen its words: a winnow.query.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace winnow {

struct Expression {
  enum class Kind : uint8_t {
    Nothing,
    Everything,
    Match,     // the words of `text`: all of them, or at least `count`
    Word,      // one word of a search box, which an analyzer may find to be several
    Phrase,    // `text`, with a slop of `count`
    Prefix,    // all the words of `text`, the last as a prefix
    Fuzzy,     // all the words of `text`, each within `count` edits
    Regex,     // the pattern `text`
    Token,     // `text` as one stored token
    Near,      // the words of `text` in any order, with up to `count` others among them
    LikeText,  // any of the telling words of `text`
    AllOf,     // `children`, each as it would be alone
    AnyOf,     // likewise
    NoneOf,    // likewise
    And,       // of `children`, which are a search box's, and so may be left out as stop words
    Or,        // of `children`
    Not,       // of its child
    Field,     // its child, in the column named `text`, or under that path of a JSON value
    Boost,     // its child, scaled by factors[0]
    Weights,   // its child, scaled in each column by one of `factors`
    Equals,    // its first child, or any of the others, which are Phrases that mean the same
    Synonyms,  // its first child; each of the others is an Or of Phrases that mean the same
    Analyzed,  // its child, with the analyzer options `text`
  };

  Kind kind = Kind::Nothing;
  std::string text;
  uint32_t count = 0;
  bool require_all = false;  // for Match
  bool typos = false;        // for Match and Word
  bool prefix = false;       // for those and Phrase: the last word may be unfinished
  std::vector<float> factors;
  std::vector<Expression> children;

  bool operator==(const Expression&) const = default;
};

// A Field's name that has one of these can be a path, but not a column.
inline constexpr std::string_view kPathJoiners = ".-";
inline bool may_name_column(const Expression& field) {
  return field.text.find_first_of(kPathJoiners) == std::string::npos;
}

// `outer` with `child` as its only child.
Expression wrap(Expression outer, Expression child);

// Throws if an argument is out of range, a regex or an analyzer is invalid, or a limit is passed.
void validate(const Expression& expression);

// The options of the analyzer that the expression names, or null.
const std::string* named_analyzer(const Expression& expression);

}  // namespace winnow

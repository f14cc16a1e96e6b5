// An analysed query: a tree over stored terms, which means the same to an index and to a row.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace winnow {

struct PhraseTerm {
  std::string term;
  uint32_t offset;  // its position relative to the phrase's first term
  // If not 0, this term begins a word of so many offsets, and the words may come in any order.
  uint32_t word_length = 0;

  bool operator==(const PhraseTerm&) const = default;
};

struct Query {
  enum class Kind : uint8_t {
    Nothing,
    Everything,  // matches any text, and scores 0
    Term,        // `text`
    Phrase,      // `phrase`, two terms or more, within `distance` (the slop)
    Prefix,      // any term that starts with `text`
    Fuzzy,       // any term within `distance` edits of `text`
    Regex,       // any term that the pattern `text` matches whole
    BestOf,      // any of `should`; scores as the best that matches
    Boolean,     // all of `must`, at least `min_should` of `should`, and none of `must_not`
  };

  // What the members of a BestOf or a Boolean are to each other, which decides how they score.
  enum class Relation : uint8_t {
    None,
    Synonyms,   // all weigh as the commonest does
    TypedWord,  // readings of what someone typed, which rank by their `tier`
    LikeText,   // Terms from a text, of which only the weightiest score
  };

  // Each edit of a Fuzzy leaf after the first is one tier more.
  enum Tier : uint8_t { kExact, kCompletion, kTypo };

  Kind kind = Kind::Nothing;
  Relation relation = Relation::None;
  uint8_t tier = kExact;
  bool is_prefix = false;  // a Fuzzy's `text`, or a Phrase's last term, need only begin a term
  bool trusts_first_letter = false;  // to a Fuzzy of several edits, a wrong one counts as two
  uint8_t stem_letters = 0;  // if not 0, a Fuzzy's `text` may be cut down to so many characters
  uint16_t field = 0;  // for a leaf, the column that it searches, where a NULL counts as empty
  uint32_t distance = 0;
  uint32_t min_should = 0;
  float boost = 1;  // finite and not negative; scales the score of the whole subtree
  std::string text;
  std::vector<PhraseTerm> phrase;
  std::vector<Query> must;
  std::vector<Query> should;
  std::vector<Query> must_not;

  bool operator==(const Query&) const = default;
};

}  // namespace winnow

// Questions about the top node of a query.
#pragma once

#include "text/query/query.hpp"

namespace winnow {

inline bool is_expansion(const Query& query) {
  using enum Query::Kind;
  return query.kind == Prefix || query.kind == Fuzzy || query.kind == Regex;
}

inline bool is_typed_word(const Query& query) {
  return query.relation == Query::Relation::TypedWord;
}

inline bool has_two_edits(const Query& query) {
  return query.kind == Query::Kind::Fuzzy && query.distance > 1;
}

inline bool is_phrase_prefix(const Query& query) {
  return query.kind == Query::Kind::Phrase && query.is_prefix;
}

inline bool is_near(const Query& query) {
  return !query.phrase.empty() && query.phrase[0].word_length > 0;
}

// Any of its `should`s makes it hold, so it takes nothing away from their scores.
inline bool is_plain_disjunction(const Query& query) {
  return query.kind == Query::Kind::Boolean && query.min_should == 1 && query.must.empty() &&
         query.must_not.empty();
}

}  // namespace winnow

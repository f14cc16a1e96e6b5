// What a word may stand for if it is unfinished or misspelt: its readings. A BestOf with the
// relation TypedWord holds them, each in its tier.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "text/analysis/analyzer.hpp"
#include "text/query/query.hpp"

namespace winnow {

// How far a stored term may be from a typed word.
struct Tolerance {
  uint32_t edits = 0;
  bool edits_by_length = false;  // instead: one from four letters, two from eight, none in a number
  bool last_is_prefix = false;
  bool needs_all = false;       // of the words
  bool has_neighbours = false;  // other words are required too, so a stop word is not

  bool is_fuzzy() const { return edits > 0 || edits_by_length; }
  bool is_exact() const { return !is_fuzzy() && !last_is_prefix; }
};

struct TypedWord {
  std::string_view spelling;           // as Analyzer::split() gives it
  std::span<const std::string> terms;  // had it been finished, and spelt right; a typo needs one
};

// Appends those that are not exact.
void add_readings(Analyzer& analyzer, uint16_t field, TypedWord word, Tolerance tolerance,
                  std::vector<Query>& readings);

// Of the terms of a leaf, those that take at most one edit.
Query within_one_edit(Query leaf);

Query in_tier(Query::Tier tier, Query reading);

// A reading that is a typed word itself gives its own readings, in no better a tier than it has.
Query typed_word(std::vector<Query> readings);

// One word, given as each column reads it. Its exact scores add up. Otherwise the best reading
// counts, so that a typo in a title does not outrank the word itself in a body.
Query in_any_of_columns(std::vector<Query> columns);

}  // namespace winnow

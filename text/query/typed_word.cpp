#include "text/query/typed_word.hpp"

#include <unicode/uchar.h>

#include <algorithm>
#include <utility>

#include "text/analysis/beginnings.hpp"
#include "text/analysis/utf8.hpp"
#include "text/query/expansion.hpp"
#include "text/query/query_algebra.hpp"
#include "text/query/query_shape.hpp"
#include "text/query/stem_guesses.hpp"

namespace winnow {
namespace {

using Kind = Query::Kind;

// However common a stop word is, it ranks as a rare one among the readings of its tier.
constexpr float kStopWordBoost = 1.0F / 16;

uint32_t edits_for(std::string_view word, Tolerance tolerance) {
  if (!tolerance.edits_by_length) return tolerance.edits;
  word = kept_beginning(word).value_or(word);  // the digits of a hash make no number
  const std::u32string letters = decode_utf8(word);
  const auto is_digit = [](char32_t c) { return u_isdigit(static_cast<UChar32>(c)) != 0; };
  if (letters.size() < 4 || std::ranges::any_of(letters, is_digit)) return 0;
  return letters.size() < 8 ? 1 : 2;
}

class Readings {
 public:
  Readings(Analyzer& analyzer, uint16_t field, TypedWord word, Tolerance tolerance,
           std::vector<Query>& readings)
      : analyzer_(analyzer), field_(field), word_(word), tolerance_(tolerance), out_(readings) {}

  void add_completions() {
    const std::string_view typed = word_.spelling;
    const std::string in_stems = analyzer_.beginning_of_stems(typed);
    stems_ = stems_of_completions(analyzer_, typed);
    for (const std::string& stem : stems_) {
      if (!stem.starts_with(in_stems) && !is_exact(stem)) add(Query::kCompletion, Kind::Term, stem);
    }
    add(Query::kCompletion, Kind::Prefix, typed);
    if (in_stems != typed) add(Query::kCompletion, Kind::Prefix, in_stems);
    if (analyzer_.may_begin_stop_word(typed)) {
      add(Query::kCompletion, Kind::Prefix, stop_term(typed)).boost = kStopWordBoost;
    } else if (analyzer_.stores_beginnings()) {
      add(Query::kCompletion, Kind::Prefix, stop_term(typed));
    }
  }

  // A thesaurus replaces a word only once its whole phrase has been typed.
  void add_replaced_word() {
    if (analyzer_.spec().dictionaries.empty() || !analyzer_.stores_beginnings()) return;
    add(Query::kCompletion, Kind::Term, beginning_term(word_.spelling));
  }

  void add_corrections() {
    const std::string_view typed = word_.spelling;
    const bool is_gram = analyzer_.spec().tokenizer == TokenizerKind::Ngram;
    edits_ = edits_for(is_gram ? word_.terms[0] : typed, tolerance_);
    if (edits_ == 0 || (is_stop_term(word_.terms[0]) && !is_all_there_is())) return;

    // One walk of the dictionary serves for the unfinished word and for the stems that begin it.
    const size_t first = out_.size();
    if (tolerance_.last_is_prefix) {
      add_unfinished(typed);
      const std::string in_stems = analyzer_.beginning_of_stems(typed);
      if (in_stems != typed && count_characters(in_stems) > edits_ + 1) add_unfinished(in_stems);
    }
    for (const std::string& term : word_.terms) {
      if (is_stop_term(term) || (tolerance_.last_is_prefix && typed.starts_with(term))) continue;
      add_fuzzy(term);
    }
    for (const std::string& stem : stems_of_corrections(
             analyzer_, typed, edits_, tolerance_.last_is_prefix, std::span(out_).subspan(first))) {
      add(Query::kTypo, Kind::Term, stem);
    }
    add_marked_corrections();
    add_irregular_corrections();
  }

 private:
  Query& add(Query::Tier tier, Kind kind, std::string_view text) {
    return out_.emplace_back(
        Query{.kind = kind, .tier = tier, .field = field_, .text = std::string(text)});
  }

  Query& add_fuzzy(std::string_view text) {
    Query& fuzzy = add(Query::kTypo, Kind::Fuzzy, text);
    fuzzy.distance = edits_;
    fuzzy.trusts_first_letter = tolerance_.edits_by_length && edits_ > 1;
    return fuzzy;
  }

  // While it is being typed, a row is found by this word or not at all.
  bool is_all_there_is() const {
    return tolerance_.last_is_prefix && tolerance_.needs_all && !tolerance_.has_neighbours;
  }

  bool is_exact(std::string_view term) const {
    return std::ranges::find(word_.terms, term) != word_.terms.end();
  }

  void add_unfinished(std::string_view beginning) {
    size_t letters = letters_before_an_ending(analyzer_, beginning);
    for (const std::span<const std::string> stems :
         {word_.terms, std::span(std::as_const(stems_))}) {
      for (const std::string& stem : stems) {
        if (beginning.starts_with(stem)) letters = std::min(letters, count_characters(stem));
      }
    }
    Query& unfinished = add_fuzzy(beginning);
    unfinished.is_prefix = true;
    unfinished.stem_letters = static_cast<uint8_t>(letters);
  }

  // A word that is an edit from a stop word finds nearly every row, unless others are required.
  void add_marked_corrections() {
    if (analyzer_.spec().is_first_version()) return;
    Expansion near({.kind = Kind::Fuzzy,
                    .is_prefix = tolerance_.last_is_prefix,
                    .distance = 1,
                    .text = std::string(word_.spelling)});
    const bool is_near_stop_word =
        std::ranges::any_of(analyzer_.stop_words(),
                            [&](const std::string& word) { return near.match(word).has_value(); });
    if (is_near_stop_word ? !tolerance_.has_neighbours && !is_all_there_is()
                          : !tolerance_.last_is_prefix || !analyzer_.stores_beginnings()) {
      return;
    }
    Query& marked = add_fuzzy(stop_term(word_.spelling));
    marked.distance = 1;
    marked.is_prefix = tolerance_.last_is_prefix;
    marked.boost = kStopWordBoost;
  }

  void add_irregular_corrections() {
    if (analyzer_.spec().language.empty() || !analyzer_.stores_beginnings()) return;
    // The term ends with a mark, which only a finished word must meet.
    std::string spelling = spelling_term(word_.spelling);
    if (tolerance_.last_is_prefix) spelling.pop_back();
    Query& irregular = add_fuzzy(spelling);
    irregular.distance = 1;
    irregular.is_prefix = tolerance_.last_is_prefix;
  }

  Analyzer& analyzer_;
  uint16_t field_;
  TypedWord word_;
  Tolerance tolerance_;
  std::vector<Query>& out_;
  uint32_t edits_ = 0;
  std::vector<std::string> stems_;  // of its completions, where they do not begin with it
};

}  // namespace

void add_readings(Analyzer& analyzer, uint16_t field, TypedWord word, Tolerance tolerance,
                  std::vector<Query>& readings) {
  Readings adder(analyzer, field, word, tolerance, readings);
  if (tolerance.last_is_prefix) {
    adder.add_completions();
  } else {
    adder.add_replaced_word();
  }
  if (tolerance.is_fuzzy()) adder.add_corrections();
}

Query within_one_edit(Query leaf) {
  leaf.distance = std::min(leaf.distance, 1U);
  return leaf;
}

Query in_tier(Query::Tier tier, Query reading) {
  reading.tier = tier;
  return reading;
}

Query typed_word(std::vector<Query> readings) {
  Query word{.kind = Kind::BestOf, .relation = Query::Relation::TypedWord};
  for (Query& reading : readings) {
    if (reading.kind == Kind::Nothing) continue;
    if (!is_typed_word(reading)) {
      word.should.push_back(std::move(reading));
      continue;
    }
    for (Query& inner : reading.should) {
      inner.tier = std::max(inner.tier, reading.tier);
      inner.boost *= reading.boost;
      word.should.push_back(std::move(inner));
    }
  }
  const auto is_exact = [](const Query& reading) { return reading.tier == Query::kExact; };
  return std::ranges::all_of(word.should, is_exact) ? best_of(std::move(word.should))
                                                    : std::move(word);
}

Query in_any_of_columns(std::vector<Query> columns) {
  if (columns.size() == 1 || std::ranges::none_of(columns, is_typed_word)) {
    return any_of(std::move(columns));
  }
  std::vector<Query> exact;
  std::vector<Query> readings(1);
  for (Query& column : columns) {
    if (!is_typed_word(column)) {
      exact.push_back(std::move(column));
      continue;
    }
    std::vector<Query> own;
    for (Query& reading : column.should) {
      reading.boost *= column.boost;
      (reading.tier == Query::kExact ? own : readings).push_back(std::move(reading));
    }
    exact.push_back(best_of(std::move(own)));
  }
  readings[0] = any_of(std::move(exact));
  return typed_word(std::move(readings));
}

}  // namespace winnow

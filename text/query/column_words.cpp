#include "text/query/column_words.hpp"

#include <algorithm>
#include <utility>

#include "columnar/interrupts.hpp"
#include "text/analysis/utf8.hpp"
#include "text/query/limits.hpp"
#include "text/query/phrase.hpp"
#include "text/query/query_algebra.hpp"
#include "text/query/query_size.hpp"
#include "text/query/stem_guesses.hpp"

namespace winnow {
namespace {

using Kind = Query::Kind;

constexpr float kCorrectionBoost = 0.5F;  // what one edit costs

uint32_t edits_for(std::string_view typed, Tolerance tolerance) {
  if (!tolerance.edits_by_length) return tolerance.edits;
  const size_t letters = count_characters(typed);
  if (letters < 4) return 0;
  return letters < 8 ? 1 : 2;
}

}  // namespace

ColumnWords::ColumnWords(Analyzer& analyzer, uint16_t field, std::string_view text)
    : analyzer_(analyzer), field_(field), text_(text) {
  analyzer.analyze(
      text, [this](std::span<const Token> tokens) { add_places(tokens, !is_ngram(), places_); });
}

void ColumnWords::add_places(std::span<const Token> tokens, bool merge,
                             std::vector<Place>& places) {
  for (const Token& token : tokens) {
    if (!merge || places.empty() || places.back().position != token.position) {
      places.push_back({token.position, token.begin, token.end});
    }
    std::vector<std::string>& terms = places.back().terms;
    if (std::find(terms.begin(), terms.end(), token.term) == terms.end()) {
      memory_.take(kPartBytes + token.term.size());
      terms.emplace_back(token.term);
    }
  }
}

Query ColumnWords::leaf(Kind kind, std::string text) const {
  return {.kind = kind, .field = field_, .text = std::move(text)};
}

Query ColumnWords::exact(const Place& place) const {
  if (place.terms.size() == 1) return leaf(Kind::Term, place.terms[0]);
  std::vector<Query> forms;
  forms.reserve(place.terms.size());
  for (const std::string& term : place.terms) forms.push_back(leaf(Kind::Term, term));
  return best_of(std::move(forms));
}

std::vector<Query> ColumnWords::near_forms(const Place& place, std::string_view typed,
                                           Tolerance tolerance) {
  const uint32_t edits = edits_for(is_ngram() ? place.terms[0] : typed, tolerance);
  std::vector<Query> forms;
  for (const std::string& term : place.terms) {
    forms.push_back(leaf(edits > 0 ? Kind::Fuzzy : Kind::Term, term));
    forms.back().distance = edits;
  }
  for (std::string& stem : stems_of_corrections(analyzer_, typed, place.terms[0], edits)) {
    forms.push_back(leaf(Kind::Term, std::move(stem)));
    forms.back().boost = kCorrectionBoost;
  }
  return forms;
}

void ColumnWords::add_completions(std::string_view typed, std::vector<Query>& forms) {
  const std::string in_stems = prefix_in_stems(analyzer_, typed);
  std::erase_if(forms, [typed](const Query& form) {
    return form.kind == Kind::Term && form.text.starts_with(typed);
  });
  for (std::string& stem : stems_of_completions(analyzer_, typed)) {
    Query form = leaf(Kind::Term, std::move(stem));
    if (form.text.starts_with(in_stems)) continue;
    if (std::find(forms.begin(), forms.end(), form) == forms.end())
      forms.push_back(std::move(form));
  }
  forms.push_back(leaf(Kind::Prefix, std::string(typed)));
  if (in_stems != typed) forms.push_back(leaf(Kind::Prefix, in_stems));
}

std::vector<ColumnWords::Word> ColumnWords::words(Tolerance tolerance) {
  std::vector<Word> words;
  words.reserve(places_.size());
  const bool is_fuzzy = tolerance.edits > 0 || tolerance.edits_by_length;
  if (!is_fuzzy && !tolerance.last_is_prefix) {
    for (const Place& place : places_) words.push_back({place.begin, place.end, exact(place)});
    return words;
  }

  std::vector<Place> typed;
  analyzer_.split(text_, [&](std::span<const Token> tokens) { add_places(tokens, false, typed); });
  if (typed.empty()) return words;
  const Place& last = typed.back();
  // Grams match inside words anyway, so only a word that is too short for one needs completing.
  const bool completes_last =
      tolerance.last_is_prefix &&
      (!is_ngram() || count_characters(last.terms[0]) < analyzer_.spec().min_gram);

  auto source = typed.begin();
  for (const Place& place : places_) {
    check_interrupts();
    while (source + 1 != typed.end() && source->end <= place.begin) ++source;
    std::vector<Query> forms = near_forms(place, source->terms[0], tolerance);
    if (completes_last && &place == &places_.back() && place.begin >= last.begin) {
      add_completions(last.terms[0], forms);
    }
    words.push_back({place.begin, place.end, best_of(std::move(forms))});
    if (is_fuzzy) memory_.take(bytes_to_build(words.back().query));
  }
  if (completes_last && (places_.empty() || places_.back().end <= last.begin)) {
    std::vector<Query> forms;
    add_completions(last.terms[0], forms);
    words.push_back({last.begin, last.end, best_of(std::move(forms)), true});
  }
  return words;
}

std::optional<Query> ColumnWords::phrase(uint32_t slop) const {
  // Of the grams at one position the last is the longest, and implies the others.
  std::vector<const Place*> places;
  for (const Place& place : places_) {
    if (!places.empty() && places.back()->position == place.position) places.pop_back();
    places.push_back(&place);
  }
  if (places.empty()) return std::nullopt;
  if (places.size() == 1) return exact(*places[0]);
  if (places.size() > kMaxPhraseTerms) {
    throw_past_limit("phrase is too long", kMaxPhraseTerms, "words");
  }

  // Dictionaries may give each word several forms, and so the phrase very many readings.
  size_t count = 1;
  QueryMemory memory;
  for (const Place* place : places) {
    memory.take(count * (place->terms.size() - 1) * places.size() * kPartBytes);
    count *= place->terms.size();
  }
  std::vector<Query> readings(count, {.kind = Kind::Phrase, .field = field_, .distance = slop});
  for (size_t reading = 0; reading < count; ++reading) {
    size_t choices = reading;  // a digit for each place
    for (const Place* place : places) {
      readings[reading].phrase.push_back(
          {place->terms[choices % place->terms.size()], place->position - places[0]->position});
      choices /= place->terms.size();
    }
  }
  return best_of(std::move(readings));
}

bool ColumnWords::has_unspaced_words() const {
  const auto touch = [](const Place& a, const Place& b) { return a.end == b.begin; };
  return !is_ngram() && !is_ascii(text_) &&
         std::adjacent_find(places_.begin(), places_.end(), touch) != places_.end();
}

}  // namespace winnow

#include "text/query/column_words.hpp"

#include <unicode/uchar.h>
#include <unicode/uscript.h>

#include <algorithm>
#include <utility>

#include "columnar/interrupts.hpp"
#include "text/analysis/characters.hpp"
#include "text/analysis/utf8.hpp"
#include "text/analysis/word_forms.hpp"
#include "text/query/query_algebra.hpp"
#include "text/query/query_shape.hpp"
#include "text/query/query_size.hpp"
#include "text/query/unfinished_character.hpp"

namespace winnow {
namespace {

using Kind = Query::Kind;

// Runs of parts that are held together at least so well, and the words of a script without spaces.
std::vector<Places> group(Places places, Bond weakest) {
  std::vector<Places> words;
  while (!places.empty()) {
    size_t count = 1;
    if (places[0].is_character && !places[0].wholes.empty()) {
      count = covered_by(places[0].wholes[0], places).size();
    }
    while (count < places.size() && places[count].bond >= weakest) ++count;
    words.push_back(places.first(count));
    places = places.subspan(count);
  }
  return words;
}

UScriptCode script_of(const Place& place) {
  UErrorCode status = U_ZERO_ERROR;
  return uscript_getScript(static_cast<UChar32>(character_at(place.forms.terms[0], 0)), &status);
}

bool are_in_one_script(const Place& a, const Place& b) {
  return script_of(a) == script_of(b) || script_of(a) == USCRIPT_COMMON ||
         script_of(b) == USCRIPT_COMMON;
}

}  // namespace

ColumnWords::ColumnWords(Analyzer& analyzer, uint16_t field, std::string_view text)
    : analyzer_(analyzer), field_(field), text_(text), graph_(!is_ngram()) {
  analyzer.analyze_query(text, [this](std::span<const Token> tokens) { graph_.add(tokens); });
}

Query ColumnWords::leaf(Kind kind, std::string text) const {
  return {.kind = kind, .field = field_, .text = std::move(text)};
}

bool ColumnWords::is_stop(Places word) const {
  const Whole* whole = whole_of(word);
  if (whole == nullptr) return word.size() == 1 && word[0].forms.is_stop();
  return whole->forms.is_stop() ||
         (word[0].is_character && analyzer_.is_stop_word(whole->forms.terms[0]));
}

bool ColumnWords::has_only_stop_words() const {
  return std::ranges::all_of(group(places(), Bond::Loose),
                             [this](Places word) { return is_stop(word); });
}

std::vector<Places> ColumnWords::sought_words(bool has_neighbours) const {
  std::vector<Places> words = group(places(), Bond::Loose);
  const auto is_dropped = [this](Places word) { return is_stop(word); };
  if (has_neighbours || !std::ranges::all_of(words, is_dropped)) std::erase_if(words, is_dropped);
  return words;
}

bool ColumnWords::is_short_of_a_gram(std::string_view term) const {
  return !analyzer_.spec().is_first_version() && !is_stop_term(term) &&
         count_characters(term) < analyzer_.spec().min_gram;
}

Query ColumnWords::inside_grams(std::string_view term) const {
  const size_t spare = analyzer_.spec().min_gram - count_characters(term);
  std::string pattern = ".{0," + std::to_string(spare) + "}";
  for (const char byte : term) {
    if (U8_IS_SINGLE(byte) && u_isalnum(byte) == 0) pattern += '\\';
    pattern += byte;
  }
  return leaf(Kind::Regex, pattern + ".*");
}

Query ColumnWords::spelt_as(Places places, uint32_t slop) const {
  return best_of(phrases_for(places, field_, slop, !analyzer_.spec().dictionaries.empty()));
}

// A joined word counts as one: its parts share a word's weight, so that the whole ranks first.
Query ColumnWords::exact(Places word) const {
  if (word[0].is_character) return unspaced_word(word);
  if (word.size() == 1) {
    const Forms& forms = word[0].forms;
    return is_short_of_a_gram(forms.terms[0]) ? inside_grams(forms.terms[0])
                                              : query_for(forms, field_);
  }
  Query joined = spelt_as(word, 0);
  for (Query& spelling : joined.should) {
    if (spelling.kind == Kind::Phrase) spelling.boost /= static_cast<float>(spelling.phrase.size());
  }
  return joined;
}

// The pair of characters across the word's beginning.
std::optional<Query> ColumnWords::pair_before(Places word) const {
  if (word.data() == places().data() || word.data()[-1].pair.empty()) return std::nullopt;
  return leaf(Kind::Term, word.data()[-1].pair);
}

// ICU leaves single characters where its dictionary lacks a word, as in 数据|库. Such a one must
// stand beside one of its neighbours. These are the pairs for that.
std::vector<Query> ColumnWords::pairs_beside(Places word) const {
  std::vector<Query> pairs;
  if (word.size() > 1) return pairs;
  const Place* const place = word.data();
  if (std::optional<Query> pair = pair_before(word); pair && are_in_one_script(place[-1], *place)) {
    pairs.push_back(std::move(*pair));
  }
  if (!place->pair.empty() && place != &places().back() && are_in_one_script(*place, place[1])) {
    pairs.push_back(leaf(Kind::Term, place->pair));
  }
  return pairs;
}

Query ColumnWords::unspaced_word(Places word) const {
  std::vector<Query> choices = pairs_beside(word);
  if (choices.empty()) choices.push_back(spelt_as(word, 0));

  const std::string_view written = text_.substr(word[0].begin, word.back().end - word[0].begin);
  const size_t root_end = word[0].begin + without_particle(written).size();
  const size_t root =
      std::ranges::count_if(word, [&](const Place& c) { return c.end <= root_end; });
  if (root > 0 && root < word.size()) choices.push_back(spelt_as(word.first(root), 0));
  if (const Whole* whole = whole_of(word); whole != nullptr && analyzer_.stores_unspaced_words()) {
    choices.push_back(query_for(whole->forms, field_));
    // A text may have the dictionary's word where ICU does not see it as one.
    for (const std::string& term : whole->forms.terms) {
      WordGraph other(true);
      analyzer_.split(term, [&](std::span<const Token> tokens) { other.add(tokens); });
      if (other.places().empty() || term == analyzer_.verbatim_term(written)) continue;
      choices.push_back(spelt_as(other.places(), 0));
    }
  }
  return best_of(std::move(choices));
}

// The parts of a compound are not near it.
void ColumnWords::add_near_forms(const Forms& forms, std::string_view typed, Tolerance tolerance,
                                 std::vector<Query>& readings) {
  std::vector<std::string> terms;
  for (std::vector<std::string>& reading : forms.readings()) {
    if (reading.size() == 1) terms.push_back(std::move(reading[0]));
  }
  if (terms.empty()) terms.push_back(analyzer_.stem(typed));
  add_readings(analyzer_, field_, {typed, terms}, tolerance, readings);
}

const Place& ColumnWords::typed_at(uint32_t begin) const {
  const Places typed = typed_.places();
  return *std::ranges::upper_bound(typed.first(typed.size() - 1), begin, {}, &Place::end);
}

// Its characters match inside words anyway, and only the last may be unfinished.
Query ColumnWords::near_unspaced_word(Places word, Tolerance tolerance) const {
  if (!tolerance.last_is_prefix) return exact(word);
  const Places last = word.last(1);
  const std::optional<Query> pair = word.size() > 1 ? pair_before(last) : std::nullopt;
  std::vector<Query> required = {
      completions_of_characters(field_, pair ? pair->text : last[0].forms.terms[0])};
  if (word.size() > 2) required.push_back(spelt_as(word.first(word.size() - 1), 0));
  return typed_word({exact(word), in_tier(Query::kCompletion, all_of(std::move(required)))});
}

Query ColumnWords::near_parts(Places word, Tolerance tolerance) {
  std::vector<Query> parts;
  for (const Place& part : word) {
    Tolerance own = tolerance;
    own.last_is_prefix &= &part == &word.back();
    parts.push_back(near_word({&part, 1}, own));
  }
  return std::ranges::any_of(parts, is_typed_word) ? all_of(std::move(parts)) : Query{};
}

Query ColumnWords::near_word(Places word, Tolerance tolerance) {
  if (word[0].is_character) return near_unspaced_word(word, tolerance);
  std::vector<Query> readings = {exact(word)};
  if (word.size() == 1) {
    add_near_forms(word[0].forms, typed_at(word[0].begin).forms.terms[0], tolerance, readings);
    return typed_word(std::move(readings));
  }

  const Whole* whole = whole_of(word);
  const std::vector<Whole>& typed = typed_at(word[0].begin).wholes;
  if (const auto same = std::ranges::find(typed, word.back().end, &Whole::end);
      whole != nullptr && same != typed.end()) {
    add_near_forms(whole->forms, same->forms.terms[0], tolerance, readings);
  }
  if (tolerance.last_is_prefix) {
    readings.push_back(in_tier(Query::kCompletion, near_parts(word, {.last_is_prefix = true})));
    // "we'l" is on its way to "we'll", which is not split.
    const Places head = word.first(word.size() - 1);
    const std::string_view tail = text_.substr(head.back().end, word.back().end - head.back().end);
    if (count_characters(tail) == 2 &&
        kind_of(character_at(tail, 0)) == CharacterKind::Apostrophe) {
      readings.push_back(in_tier(Query::kCompletion, near_word(head, {.last_is_prefix = true})));
    }
  }
  if (tolerance.is_fuzzy()) readings.push_back(in_tier(Query::kTypo, near_parts(word, tolerance)));
  return typed_word(std::move(readings));
}

std::vector<ColumnWords::Word> ColumnWords::words(Tolerance tolerance) {
  const std::vector<Places> sought = sought_words(tolerance.has_neighbours);
  tolerance.has_neighbours |= tolerance.needs_all && sought.size() > 1;
  std::vector<Word> words;
  words.reserve(sought.size());
  if (tolerance.is_exact()) {
    for (const Places word : sought) {
      words.push_back({word[0].begin, word.back().end, exact(word)});
      // Words that are in the typed order rank first.
      if (std::optional<Query> pair = word.size() > 1 ? pair_before(word) : std::nullopt) {
        words.back().query = all_of({std::move(words.back().query)}, {std::move(*pair)});
      }
    }
    return words;
  }

  analyzer_.split(text_, [this](std::span<const Token> tokens) { typed_.add(tokens); });
  if (typed_.places().empty()) return words;
  const Place& last = typed_.places().back();
  // Grams match inside words anyway, so only a word that is too short for one needs completing.
  const bool completes_last =
      tolerance.last_is_prefix &&
      (!is_ngram() || count_characters(last.forms.terms[0]) < analyzer_.spec().min_gram);

  for (const Places word : sought) {
    check_interrupts();
    tolerance.last_is_prefix =
        completes_last && word.data() == sought.back().data() && word.back().begin >= last.begin;
    words.push_back({word[0].begin, word.back().end, near_word(word, tolerance)});
    // A character on its own is sought with its neighbours, of which one may lack a mark as yet.
    if (completes_last && word.size() == 1 && !word[0].pair.empty() &&
        word.data() + 1 == &places().back()) {
      Query& query = words.back().query;
      query =
          typed_word({std::move(query), in_tier(Query::kCompletion,
                                                completions_of_characters(field_, word[0].pair))});
    }
    if (tolerance.is_fuzzy()) memory_.take(bytes_to_build(words.back().query));
  }
  if (completes_last && (sought.empty() || sought.back().back().end <= last.begin)) {
    std::vector<Query> readings;
    add_readings(analyzer_, field_, {last.forms.terms[0]}, {.last_is_prefix = true}, readings);
    words.push_back({last.begin, last.end, typed_word(std::move(readings)), true});
  }
  return words;
}

std::vector<ColumnWords::Word> ColumnWords::loose_words() {
  const std::vector<Places> sought = sought_words();
  std::vector<Word> words;
  words.reserve(sought.size());
  for (const Places word : sought) {
    const auto add = [&](Query query) {
      words.push_back({word[0].begin, word.back().end, std::move(query)});
    };
    if (std::optional<Query> pair = pair_before(word)) add(std::move(*pair));
    // Each pair of ideographs has a meaning, and where their words end is only ICU's guess.
    if (word[0].is_character && script_of(word[0]) == USCRIPT_HAN &&
        !analyzer_.stores_unspaced_words() && (word.size() > 1 || !pairs_beside(word).empty())) {
      for (const Place& each : word.first(word.size() - 1)) add(leaf(Kind::Term, each.pair));
      continue;
    }
    std::vector<Places> pieces = group(word, Bond::Tight);
    if (pieces.size() > 1) std::erase_if(pieces, [this](Places piece) { return is_stop(piece); });
    if (pieces.empty() || pieces[0].size() == word.size()) {
      add(exact(word));
      continue;
    }
    std::vector<Query> each(pieces.size());
    std::ranges::transform(pieces, each.begin(), [this](Places piece) { return exact(piece); });
    std::vector<Query> choices = {any_of(std::move(each))};
    if (const Whole* whole = whole_of(word)) {
      choices.push_back(query_for(whole->forms, field_));
      choices.back().boost = static_cast<float>(pieces.size());  // it has them all
    }
    add(best_of(std::move(choices)));
  }
  return words;
}

std::optional<Query> ColumnWords::phrase(uint32_t slop) const {
  if (places().empty()) return std::nullopt;
  if (places().size() == 1) return exact(places());
  return is_ngram() ? spelt_as(longest_grams(), slop) : spelt_as(places(), slop);
}

// Of the grams at one position the last is the longest, and implies the others.
std::vector<Place> ColumnWords::longest_grams() const {
  std::vector<Place> longest;
  for (const Place& place : places()) {
    if (!longest.empty() && longest.back().position == place.position) longest.pop_back();
    longest.push_back(place);
  }
  return longest;
}

// Each completion of the last word ends each spelling of the phrase. Where that ends in a whole or
// a pair of characters, its own last term is the prefix.
std::optional<Query> ColumnWords::unfinished_phrase(uint32_t slop) {
  if (places().size() <= 1) {
    std::vector<Word> only = words({.last_is_prefix = true});
    return only.empty() ? std::nullopt : std::optional(std::move(only[0].query));
  }
  std::vector<Query> readings = {*phrase(slop)};
  const Place& last = places().back();
  analyzer_.split(text_, [this](std::span<const Token> tokens) { typed_.add(tokens); });
  if (is_ngram() || typed_.places().back().end > last.end) return std::move(readings[0]);

  std::vector<Query> completions;
  add_near_forms(last.forms, typed_.places().back().forms.terms[0], {.last_is_prefix = true},
                 completions);
  for (Query& spelling : phrases_for(places(), field_, slop, false)) {
    spelling.tier = Query::kCompletion;
    if (spelling.kind == Kind::Term) spelling.kind = Kind::Prefix;
    if (spelling.kind != Kind::Phrase || spelling.phrase.back().term != last.forms.terms[0]) {
      spelling.is_prefix = spelling.kind == Kind::Phrase;
      readings.push_back(std::move(spelling));
      continue;
    }
    for (const Query& completion : completions) {
      memory_.take(bytes_to_build(spelling));
      Query& reading = readings.emplace_back(spelling);
      reading.phrase.back().term = completion.text;
      reading.is_prefix = completion.kind == Kind::Prefix;
    }
  }
  return typed_word(std::move(readings));
}

std::optional<Query> ColumnWords::as_one_word() const {
  return group(places(), Bond::Loose).size() == 1 ? exact(places()) : phrase(0);
}

bool ColumnWords::has_unspaced_words() const {
  if (analyzer_.spec().splits_words()) return std::ranges::any_of(places(), &Place::is_character);
  const auto touch = [](const Place& a, const Place& b) { return a.end == b.begin; };
  return !is_ngram() && !is_ascii(text_) &&
         std::ranges::adjacent_find(places(), touch) != places().end();
}

std::vector<std::string_view> ColumnWords::thesaurus_phrases() const {
  std::vector<std::string_view> phrases;
  for (const Place& place : places()) {
    const std::string_view written = text_.substr(place.begin, place.end - place.begin);
    if (written.find(' ') == std::string_view::npos) continue;
    if (phrases.empty() || phrases.back().data() != written.data()) phrases.push_back(written);
  }
  return phrases;
}

}  // namespace winnow

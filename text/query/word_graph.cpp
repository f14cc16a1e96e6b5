#include "text/query/word_graph.hpp"

#include <algorithm>
#include <cctype>
#include <limits>
#include <utility>

#include "columnar/interrupts.hpp"
#include "text/query/limits.hpp"
#include "text/query/phrase.hpp"
#include "text/query/query_algebra.hpp"
#include "text/query/query_size.hpp"

namespace winnow {
namespace {

using Readings = std::vector<std::vector<std::string>>;

constexpr size_t kUsualPhrases = 16;

// A way on from a place: the terms at one position of a phrase, and how many places they stand for.
struct Step {
  std::vector<std::string> terms;
  size_t places;
  uint32_t width;  // in positions of the typed text
};

// Nobody writes x86 or v2 apart, and the letter alone is slow to look for.
bool is_letter_and_number(Places rest) {
  const Place& letter = rest[0];
  return rest.size() > 1 && letter.end == letter.begin + 1 && rest[1].begin == letter.end &&
         letter.bond == Bond::None &&
         std::isdigit(static_cast<uint8_t>(letter.forms.terms[0].back())) == 0 &&
         rest[1].forms.terms[0].find_first_not_of("0123456789") == std::string::npos &&
         (rest.size() == 2 || rest[2].bond == Bond::None) && whole_of(rest.first(2)) != nullptr;
}

std::vector<Step> steps_from(Places rest, bool follows_pair) {
  const Place& place = rest[0];
  if (place.is_character && !place.pair.empty() && rest.size() > 1) return {{{place.pair}, 1, 1}};
  if (place.is_character)
    return {{follows_pair ? Readings::value_type{} : place.forms.terms, 1, 1}};

  std::vector<Step> steps;
  if (!is_letter_and_number(rest)) {
    for (auto& terms : place.forms.readings()) steps.push_back({std::move(terms), 1, 1});
  }
  for (const Whole& whole : place.wholes) {
    if (place.position + whole.width > rest.back().position + 1) continue;
    for (auto& terms : whole.forms.readings()) {
      steps.push_back({std::move(terms), covered_by(whole, rest).size(), whole.width});
    }
  }
  return steps;
}

class PhraseWriter {
 public:
  PhraseWriter(Places places, uint16_t field, uint32_t slop)
      : places_(places), field_(field), slop_(slop) {
    for (size_t i = 0; i < places.size(); ++i) {
      steps_.push_back(steps_from(places.subspan(i), i > 0 && !places[i - 1].pair.empty()));
    }
  }

  bool has_too_many() const {
    std::vector<size_t> counts(places_.size() + 1, 1);
    for (size_t i = places_.size(); i-- > 0;) {
      counts[i] = 0;
      for (const Step& step : steps_[i]) counts[i] += counts[i + step.places];
      if (counts[i] > kUsualPhrases) return true;
    }
    return false;
  }

  // Leaves each place the steps that `choose` keeps.
  template <class Choose>
  PhraseWriter narrowed(Choose choose) const {
    PhraseWriter narrow = *this;
    for (std::vector<Step>& steps : narrow.steps_) choose(steps);
    return narrow;
  }

  void write(std::vector<Query>& phrases, QueryMemory& memory) const {
    std::vector<size_t> choices(places_.size());
    for (std::vector<size_t> visited;; visited.clear()) {
      check_interrupts();
      if (!phrases.empty()) memory.take(places_.size() * kPartBytes);
      Query phrase = follow(choices, visited);
      if (phrases.size() > kUsualPhrases || std::ranges::find(phrases, phrase) == phrases.end()) {
        phrases.push_back(std::move(phrase));
      }
      while (!visited.empty() && ++choices[visited.back()] == steps_[visited.back()].size()) {
        choices[visited.back()] = 0;
        visited.pop_back();
      }
      if (visited.empty()) return;
    }
  }

 private:
  // A whole takes one offset: in a text, its entry tells how many positions it has there.
  Query follow(const std::vector<size_t>& choices, std::vector<size_t>& visited) const {
    Query phrase{.kind = Query::Kind::Phrase, .field = field_, .distance = slop_};
    uint32_t origin = places_[0].position;
    for (size_t i = 0; i < places_.size(); i += steps_[i][choices[i]].places) {
      visited.push_back(i);
      const Step& step = steps_[i][choices[i]];
      for (const std::string& term : step.terms) {
        phrase.phrase.push_back({term, places_[i].position - origin});
      }
      origin += step.width - 1;
    }
    if (phrase.phrase.size() > kMaxPhraseTerms) {
      throw_past_limit("phrase is too long", kMaxPhraseTerms, "words");
    }
    if (phrase.phrase.back().offset > 0) return phrase;
    std::vector<Query> terms;
    for (PhraseTerm& word : phrase.phrase) {
      terms.push_back({.kind = Query::Kind::Term, .field = field_, .text = std::move(word.term)});
    }
    return all_of(std::move(terms));
  }

  Places places_;
  uint16_t field_;
  uint32_t slop_;
  std::vector<std::vector<Step>> steps_;  // by place
};

}  // namespace

// A word that is no stop word does not look for the one that it would be without its accents.
void Forms::add(const Token& token) {
  if (!terms.empty() && is_stop_term(token.term) != is_stop()) {
    if (!is_stop()) return;
    *this = {};
  }
  const size_t known = std::ranges::find(terms, token.term) - terms.begin();
  if (known == terms.size()) {
    terms.emplace_back(token.term);
    sets.push_back(0);
  }
  sets[known] |= token.readings;
}

Readings Forms::readings() const {
  Readings readings;
  for (size_t i = 0; i < terms.size(); ++i) {
    if ((sets[i] & Token::kAlone) != 0) readings.push_back({terms[i]});
  }
  for (int bit = 1; bit < std::numeric_limits<uint8_t>::digits; ++bit) {
    std::vector<std::string> parts;
    for (size_t i = 0; i < terms.size(); ++i) {
      if ((sets[i] >> bit & 1) != 0) parts.push_back(terms[i]);
    }
    if (!parts.empty()) readings.push_back(std::move(parts));
  }
  if (readings.empty()) readings.push_back(terms);
  return readings;
}

void WordGraph::add(std::span<const Token> tokens) {
  if (places_.empty()) places_.reserve(tokens.size());
  for (const Token& token : tokens) {
    memory_.take(kPartBytes + token.term.size());
    if (!merges_forms_ || places_.empty() || places_.back().position != token.position) {
      if (token.overlaps()) continue;
      places_.push_back(
          {token.position, token.begin, token.end, token.bond, token.role == Role::Character});
    }
    Place& place = places_.back();
    if (token.role == Role::Pair) {
      place.pair = token.term;
    } else if (token.role == Role::Whole) {
      if (place.wholes.empty() || place.wholes.back().width != token.width) {
        place.wholes.push_back({token.width, token.end});
      }
      place.wholes.back().forms.add(token);
    } else {
      // C++ is found by C, and does not find it.
      if (token.role == Role::Signed && std::exchange(place.end, token.end) != token.end) {
        place.forms = {};
      }
      place.forms.add(token);
    }
  }
}

Places covered_by(const Whole& whole, Places places) {
  size_t count = 1;
  while (count < places.size() && places[count].position < places[0].position + whole.width) {
    ++count;
  }
  return places.first(count);
}

const Whole* whole_of(Places places) {
  const std::vector<Whole>& wholes = places[0].wholes;
  const auto whole = std::ranges::find(wholes, places.back().end, &Whole::end);
  return whole == wholes.end() ? nullptr : &*whole;
}

Query query_for(const Forms& forms, uint16_t field) {
  const auto term_query = [field](std::string term) {
    return Query{.kind = Query::Kind::Term, .field = field, .text = std::move(term)};
  };
  if (forms.terms.size() == 1) return term_query(forms.terms[0]);
  std::vector<Query> choices;
  for (const std::vector<std::string>& reading : forms.readings()) {
    std::vector<Query> parts(reading.size());
    std::ranges::transform(reading, parts.begin(), term_query);
    choices.push_back(all_of(std::move(parts)));
  }
  return best_of(std::move(choices));
}

std::vector<Query> phrases_for(Places places, uint16_t field, uint32_t slop, bool keeps_forms) {
  if (places.size() > kMaxPhraseTerms) {
    throw_past_limit("phrase is too long", kMaxPhraseTerms, "words");
  }
  std::vector<Query> phrases;
  // Words such as x86 are common, and have only their whole for a spelling.
  if (places.size() == 2 && !places[0].is_character && is_letter_and_number(places) &&
      places[0].wholes.size() == 1 && places[0].wholes[0].forms.terms.size() == 1) {
    phrases.push_back(query_for(places[0].wholes[0].forms, field));
    return phrases;
  }
  const PhraseWriter all(places, field, slop);
  QueryMemory memory;
  if (!all.has_too_many()) {
    all.write(phrases, memory);
    return phrases;
  }
  const auto by_parts = [keeps_forms](std::vector<Step>& steps) {
    const uint32_t narrowest = steps[0].width;
    std::erase_if(steps, [narrowest](const Step& step) { return step.width > narrowest; });
    if (!keeps_forms) steps = {steps.back()};
  };
  const auto by_wholes = [](std::vector<Step>& steps) {
    steps = {*std::ranges::max_element(steps, {}, &Step::width)};
  };
  all.narrowed(by_parts).write(phrases, memory);
  all.narrowed(by_wholes).write(phrases, memory);
  return phrases;
}

}  // namespace winnow

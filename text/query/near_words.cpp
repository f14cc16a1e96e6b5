// The query for words that are close together in any order: a phrase for each way to spell them,
// whose terms are grouped into words as near.hpp needs.
#include <algorithm>
#include <utility>

#include "columnar/interrupts.hpp"
#include "text/analysis/utf8.hpp"
#include "text/query/column_words.hpp"
#include "text/query/limits.hpp"
#include "text/query/phrase.hpp"
#include "text/query/query_algebra.hpp"
#include "text/query/query_size.hpp"

namespace winnow {
namespace {

using Spelling = std::vector<PhraseTerm>;

// A word's grams follow each other without a gap.
std::vector<Places> words_of_grams(Places grams) {
  std::vector<Places> words;
  for (const Place& gram : grams) {
    if (gram.forms.is_stop()) continue;
    if (!words.empty() && words.back().back().position + 1 == gram.position) {
      words.back() = {words.back().data(), words.back().size() + 1};
    } else {
      words.emplace_back(&gram, 1);
    }
  }
  if (!words.empty()) return words;
  for (const Place& stop_word : grams) words.emplace_back(&stop_word, 1);
  return words;
}

// How many positions a term stands for, apart from any that its entries tell of.
uint32_t length_of(std::string_view term, Places word, bool is_gram) {
  if (is_gram && !is_stop_term(term)) return count_characters(term);
  return std::ranges::find(word, term, &Place::pair) != word.end() ? 2 : 1;
}

// A Boolean has the parts of a compound, which share a position.
void list_spellings(const Query& word, std::vector<Spelling>& spellings) {
  for (const Query& choice : word.should) list_spellings(choice, spellings);
  Spelling spelling = word.phrase;
  if (word.kind == Query::Kind::Term) spelling.push_back({word.text, 0});
  for (const Query& part : word.must) spelling.push_back({part.text, 0});
  if (!spelling.empty()) spellings.push_back(std::move(spelling));
}

// Sorted, so that a word's repeats follow it.
Query phrase_of(std::vector<const Spelling*> words, uint16_t field, uint32_t distance) {
  std::ranges::stable_sort(words, [](const Spelling* a, const Spelling* b) {
    return std::ranges::lexicographical_compare(*a, *b, {}, &PhraseTerm::term, &PhraseTerm::term);
  });
  Query near{.kind = Query::Kind::Phrase, .field = field, .distance = distance};
  uint32_t origin = 0;
  for (const Spelling* word : words) {
    for (const PhraseTerm& term : *word) near.phrase.emplace_back(term).offset += origin;
    origin += word->front().word_length;
  }
  if (near.phrase.size() > kMaxPhraseTerms) {
    throw_past_limit("phrase is too long", kMaxPhraseTerms, "words");
  }
  return near;
}

std::vector<Query> every_choice(const std::vector<std::vector<Spelling>>& words, uint16_t field,
                                uint32_t distance) {
  std::vector<const Spelling*> chosen;
  chosen.reserve(words.size());
  for (const std::vector<Spelling>& word : words) chosen.push_back(word.data());
  std::vector<Query> phrases;
  QueryMemory memory;
  for (size_t i = 0; i < words.size();) {
    check_interrupts();
    memory.take(bytes_to_build(phrases.emplace_back(phrase_of(chosen, field, distance))));
    for (i = 0; i < words.size() && chosen[i]++ == &words[i].back(); ++i)
      chosen[i] = words[i].data();
  }
  return phrases;
}

}  // namespace

// What is left out, such as a stop word, adds to the distance. So the words are always found as
// they were typed.
std::optional<Query> ColumnWords::in_any_order(uint32_t distance) const {
  if (places().empty()) return std::nullopt;
  const std::vector<Place> grams = is_ngram() ? longest_grams() : std::vector<Place>();
  const std::vector<Places> sought = is_ngram() ? words_of_grams(grams) : sought_words();
  if (sought.size() == 1) {
    return is_ngram() && sought[0].size() > 1 ? spelt_as(sought[0], 0) : exact(sought[0]);
  }
  const auto end_of = [this](Places word) {
    return word.back().position + length_of(word.back().forms.terms[0], {}, is_ngram());
  };
  int64_t left_out = end_of(is_ngram() ? Places(grams) : places());
  std::vector<std::vector<Spelling>> words;
  for (const Places word : sought) {
    check_interrupts();
    left_out -= end_of(word) - word[0].position;
    list_spellings(is_ngram() || word.size() == 1 ? spelt_as(word, 0) : exact(word),
                   words.emplace_back());
    for (Spelling& spelling : words.back()) {
      spelling[0].word_length =
          spelling.back().offset + length_of(spelling.back().term, word, is_ngram());
    }
  }
  const int64_t reach = std::min<int64_t>(distance + std::max<int64_t>(left_out, 0), UINT32_MAX);
  return best_of(every_choice(words, field_, static_cast<uint32_t>(reach)));
}

}  // namespace winnow

#include "text/search/reading_bounds.hpp"

#include <algorithm>
#include <utility>

#include "columnar/interrupts.hpp"
#include "text/query/query_shape.hpp"

namespace winnow {
namespace {

using Node = WeightedQuery::Node;

Nearness nearness_of(const Node& reading) {
  const uint8_t tier = reading.query->tier;
  return tier == Query::kExact        ? Nearness::Exact
         : tier == Query::kCompletion ? Nearness::CommonCompletion
                                      : Nearness::CommonTypo;
}

}  // namespace

// Typos take long to find, so only a word that has nothing nearer looks for them here.
ReadingBounds::ReadingBounds(const WeightedQuery& query, FieldLookup fields)
    : query_(query), fields_(std::move(fields)) {
  for (const Node* node : query.required_words()) {
    check_interrupts();
    Word& word = words_.emplace_back(Word{node});
    for (const Node& reading : node->should) {
      if (!may_have(reading)) continue;
      word.readings.push_back(&reading);
      word.nearest = std::min(word.nearest, nearness_of(reading));
    }
    const bool counts_docs = query.required_words().size() > 1;
    const bool has_typos = Tiers::used_by(*node->query)[Query::kTypo];
    const Nearness counted = has_typos ? word.nearest : Nearness::CommonCompletion;
    double most = 0;
    for (const Node* reading : word.readings) {
      most = std::max(most,
                      nearness_of(*reading) == word.nearest ? most_from(*reading) : reading->most);
      if (counts_docs && nearness_of(*reading) <= counted) word.docs += docs_of(*reading);
    }
    word.shortfall = std::max(node->most - most * WeightedQuery::kRoundingSlack, 0.0);
    shortfall_ += word.shortfall;
  }
}

// Most of a word's terms are guesses at a stem, which the statistics have looked up already.
bool ReadingBounds::may_have(const Node& node) const {
  const Query& reading = *node.query;
  const bool is_term = reading.kind == Query::Kind::Term;
  if (is_term && query_.completions_are_whole(node) &&
      query_.statistics().doc_frequency(reading.field, reading.text) == 0) {
    return false;
  }
  if (!is_term && (reading.kind != Query::Kind::Prefix || reading.text.size() > kMinKeptBytes)) {
    return true;
  }
  TermCursor terms = fields_(reading.field).cursor();
  return terms.seek(reading.text) &&
         (is_term ? terms.term() == reading.text : terms.term().starts_with(reading.text));
}

uint64_t ReadingBounds::docs_of(const Node& reading) const {
  const Query& leaf = *reading.query;
  if (leaf.kind == Query::Kind::Term)
    return query_.statistics().doc_frequency(leaf.field, leaf.text);
  uint64_t sum = 0;
  if (const CommonCompletions* common = query_.completions(reading)) {
    for (const auto& [term, docs] : common->terms()) sum += docs;
  }
  return sum;
}

double ReadingBounds::most_from(const Node& reading) const {
  if (const CommonCompletions* common = query_.completions(reading)) {
    return query_.most_for(reading, common->most_docs());
  }
  const bool is_term = reading.tiers != nullptr && reading.query->kind == Query::Kind::Term;
  return is_term ? query_.bm25(reading).score_of_ratio(0) : reading.most;
}

const ReadingBounds::Word* ReadingBounds::find(const Node& node) const {
  const auto found = std::ranges::lower_bound(words_, &node, {}, &Word::node);
  return found != words_.end() && found->node == &node ? &*found : nullptr;
}

double ReadingBounds::least_wanted(const Word& word) const {
  return (collector_->threshold() + shortfall_beside(word)) / WeightedQuery::kRoundingSlack -
         word.node->rest;
}

// Negative if the reading has no terms that are less near.
double ReadingBounds::most_beyond(const Node& reading, Nearness nearness) const {
  if (nearness_of(reading) > nearness) return reading.most;
  if (nearness_of(reading) == nearness) {
    const CommonCompletions* common = query_.completions(reading);
    if (common != nullptr && common->most_other_docs() > 0) {
      return query_.most_for(reading, common->most_other_docs());
    }
  }
  const bool goes_further = reading.tiers != nullptr && has_two_edits(*reading.query);
  return goes_further ? query_.most_for(reading, UINT64_MAX, 2) : -1;
}

float ReadingBounds::floor_of(Nearness nearness) const {
  // The words that fall the shortest set the highest floors, which spare looking into the others.
  std::vector<const Word*> words;
  for (const Word& word : words_) words.push_back(&word);
  std::ranges::sort(words, std::greater(), &Word::shortfall);
  double floor = 0;
  for (const Word* word : words) {
    check_interrupts();
    for (const Node* reading : word->readings) {
      const double rest = reading->rest - shortfall_beside(*word);
      if (reading->most + rest <= floor) continue;
      const double most = most_beyond(*reading, std::max(nearness, word->nearest));
      if (most >= 0) floor = std::max(floor, most + rest);
    }
  }
  constexpr double kSlack = WeightedQuery::kRoundingSlack;
  return static_cast<float>(floor * kSlack * kSlack * kSlack);
}

}  // namespace winnow

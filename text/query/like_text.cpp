#include "text/query/like_text.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <unordered_map>
#include <vector>

#include "text/analysis/utf8.hpp"
#include "text/query/search_memory.hpp"

namespace winnow {
namespace {

constexpr size_t kMaxTerms = 256;
constexpr size_t kTallyBytes = 96;

struct Tally {
  uint32_t order;  // of its first appearance
  uint32_t rarity;
  uint32_t frequency = 0;

  // The square of what its weight is guessed to be.
  uint64_t promise() const { return uint64_t{frequency} * rarity * rarity; }
};

// In every language the common words are the short ones. A pair of ideographs is a long word.
uint32_t guess_rarity(const Token& token) {
  constexpr size_t kLongWord = 8;
  if (token.role == Role::Pair) return kLongWord;
  return std::min(count_characters(token.term), kLongWord);
}

}  // namespace

std::optional<Query> like_text(Analyzer& analyzer, uint16_t field, std::string_view text) {
  std::unordered_map<std::string, Tally> tallies;
  QueryMemory memory;
  bool has_only_stop_words = true;
  analyzer.analyze(text, [&](std::span<const Token> tokens) {
    for (const Token& token : tokens) {
      if (token.role == Role::Form || token.role == Role::Fragment ||
          token.term.ends_with(kStopMark))
        continue;
      has_only_stop_words &= is_stop_term(token.term);
      const auto [known, is_new] = tallies.try_emplace(std::string(token.term));
      if (is_new) {
        memory.take(kTallyBytes + token.term.size());
        known->second = {static_cast<uint32_t>(tallies.size()), guess_rarity(token)};
      }
      ++known->second.frequency;
    }
  });

  std::vector<const std::pair<const std::string, Tally>*> terms;
  for (const auto& term : tallies) {
    if (has_only_stop_words || !is_stop_term(term.first)) terms.push_back(&term);
  }
  if (terms.empty()) return std::nullopt;
  const auto last = terms.begin() + static_cast<ptrdiff_t>(std::min(terms.size(), kMaxTerms));
  std::partial_sort(terms.begin(), last, terms.end(), [](const auto* a, const auto* b) {
    return std::pair(b->second.promise(), a->second.order) <
           std::pair(a->second.promise(), b->second.order);
  });
  terms.erase(last, terms.end());

  Query any{.kind = Query::Kind::Boolean, .relation = Query::Relation::LikeText, .min_should = 1};
  for (const auto* term : terms) {
    any.should.push_back({.kind = Query::Kind::Term,
                          .field = field,
                          .boost = std::sqrt(static_cast<float>(term->second.frequency)),
                          .text = term->first});
  }
  return any;
}

}  // namespace winnow

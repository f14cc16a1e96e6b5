// Words in any order, against a search of every way to place them.
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <map>
#include <random>
#include <set>
#include <utility>

#include "text/analysis/token.hpp"
#include "text/query/phrase.hpp"

namespace winnow {
namespace {

// A text has a letter at each position, and a word is one letter or two, so that words overlap.
// The word `w` is a token that covers "a" or "ab", as `wifi` covers one position or two.
struct Case {
  std::string text;
  std::vector<std::string> words;
  uint32_t distance;

  // `used` has a bit for each position that the words before `next` have taken.
  void list_starts(size_t next, uint32_t used, std::set<int>& starts) const {
    if (next == words.size()) {
      const int start = std::countr_zero(used);
      const int others = 32 - std::countl_zero(used) - start - std::popcount(used);
      if (std::cmp_less_equal(others, distance)) starts.insert(start);
      return;
    }
    using Spellings = std::vector<std::string>;
    for (const auto& word : words[next] == "w" ? Spellings{"a", "ab"} : Spellings{words[next]}) {
      for (size_t at = 0; (at = text.find(word, at)) != std::string::npos; ++at) {
        const uint32_t own = ((1U << word.size()) - 1) << at;
        if ((used & own) == 0) list_starts(next + 1, used | own, starts);
      }
    }
  }
};

TEST(Near, CountsAsExhaustiveSearchDoes) {
  std::mt19937 random(1);
  const auto letters = [&random](size_t count) {
    std::string text;
    while (count-- > 0) text += static_cast<char>('a' + random() % 3);
    return text;
  };
  int matches = 0;
  for (int round = 0; round < 20000; ++round) {
    Case each = {letters(random() % 16), {}, static_cast<uint32_t>(random() % 4)};
    while (each.words.size() < 2 + random() % 4)
      each.words.push_back(random() % 6 == 0 ? "w" : letters(1 + random() % 3 / 2));
    if (round % 2 == 0) std::ranges::sort(each.words);
    std::map<char, std::vector<uint32_t>> lists;
    for (uint32_t at = 0; at < each.text.size(); ++at) {
      lists[each.text[at]].push_back(at);
      if (each.text[at] == 'a') lists['w'].push_back(at);
      if (each.text.substr(at, 2) == "ab") lists['w'].push_back(at | 1U << kPositionBits);
    }
    std::vector<PhraseTerm> terms;
    std::vector<std::span<const uint32_t>> positions;
    size_t rarest = SIZE_MAX;
    for (const std::string& word : each.words) {
      for (size_t i = 0; i < word.size(); ++i) {
        terms.push_back({{word[i]},
                         static_cast<uint32_t>(terms.size()),
                         static_cast<uint32_t>(i == 0 ? word.size() : 0)});
        rarest = std::min(rarest, positions.emplace_back(lists[word[i]]).size());
      }
    }
    std::set<int> starts;
    each.list_starts(0, 0, starts);
    matches += starts.empty() ? 0 : 1;
    ASSERT_EQ(has_phrase(positions, terms, each.distance), !starts.empty()) << round;
    ASSERT_EQ(phrase_frequency(positions, terms, each.distance), std::min(starts.size(), rarest));
    std::set<int> visited;
    for_each_phrase(positions, terms, each.distance, [&](std::span<const uint32_t> indexes) {
      uint32_t used = 0;
      for (size_t i = 0; i < indexes.size(); ++i) {
        const uint32_t entry = positions[i][indexes[i]];
        const uint32_t own = 1U << first_position(entry) | 1U << last_position(entry);
        EXPECT_EQ(used & own, 0);
        used |= own;
      }
      each.list_starts(each.words.size(), used, visited);
    });
    ASSERT_EQ(visited, starts);
  }
  EXPECT_GT(matches, 5000);
}

}  // namespace
}  // namespace winnow

#include "text/query/stem_guesses.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "text/analysis/beginnings.hpp"
#include "text/analysis/utf8.hpp"
#include "text/query/expansion.hpp"

namespace winnow {
namespace {

bool is_worth_guessing(const Analyzer& analyzer, std::string_view word) {
  const AnalyzerSpec& spec = analyzer.spec();
  return !spec.language.empty() && spec.tokenizer != TokenizerKind::Ngram &&
         word.size() <= kMaxGuessedBytes;
}

void sort_distinct(std::vector<std::string>& words) {
  std::sort(words.begin(), words.end());
  words.erase(std::unique(words.begin(), words.end()), words.end());
}

// The offsets in the word at which an ending may begin.
std::vector<size_t> root_sizes(std::string_view word) {
  std::vector<size_t> sizes;
  for (size_t at = 0, characters = 1; at < word.size(); ++characters) {
    next_character(word, at);
    if (characters >= kMinRootCharacters) sizes.push_back(at);
  }
  return sizes;
}

void add_swaps_and_deletions(std::string_view word, std::vector<std::string>& guesses) {
  const std::u32string characters = decode_utf8(word);
  for (size_t i = 1; i < characters.size(); ++i) {
    std::u32string edited = characters;
    std::swap(edited[i - 1], edited[i]);
    guesses.push_back(encode_utf8(edited));
    guesses.push_back(encode_utf8(edited.erase(i - 1, 1)));
  }
}

// What a stemmer takes off depends mostly on the last letters, and on where the vowels are.
void add_letters(std::string_view word, std::vector<std::string>& guesses) {
  constexpr size_t kLastLetters = 2;
  if (!is_ascii(word)) return;
  for (size_t at = 0; at <= word.size(); ++at) {
    const std::string_view letters =
        at + kLastLetters >= word.size() ? "abcdefghijklmnopqrstuvwxyz" : "aeiou";
    for (const char letter : letters) {
      guesses.emplace_back(word).insert(at, 1, letter);
      if (at < word.size()) guesses.emplace_back(word)[at] = letter;
    }
  }
}

// Only an ending of about the same length can be near the word's own.
void add_corrected_endings(const Analyzer& analyzer, std::string_view word, uint32_t distance,
                           std::vector<std::string>& guesses) {
  Expansion near_word(
      {.kind = Query::Kind::Fuzzy, .distance = distance, .text = std::string(word)});
  const std::vector<size_t> roots = root_sizes(word);
  std::string guess;
  for (const std::string& ending : analyzer.endings()) {
    const size_t length = count_characters(ending);
    const size_t shortest = length - std::min<size_t>(length, distance);
    for (size_t tail = shortest; tail <= length + distance && tail < roots.size(); ++tail) {
      guess.assign(word.substr(0, roots[roots.size() - 1 - tail])).append(ending);
      if (near_word.match(guess)) guesses.push_back(guess);
    }
  }
}

// The same for an ending of which a misspelt beginning has been typed. One letter could be any.
void add_unfinished_endings(const Analyzer& analyzer, std::string_view word,
                            std::vector<std::string>& guesses) {
  constexpr size_t kMaxTail = 8;
  const std::vector<size_t> roots = root_sizes(word);
  for (size_t tail = 1; tail < std::min(roots.size(), kMaxTail); ++tail) {
    const size_t root = roots[roots.size() - 1 - tail];
    Expansion near_tail({.kind = Query::Kind::Fuzzy,
                         .is_prefix = true,
                         .distance = 1,
                         .text = std::string(word.substr(root))});
    for (const std::string& ending : analyzer.endings()) {
      if (tail == 1 ? count_characters(ending) <= kMaxInflectionCharacters
                    : near_tail.match(ending).has_value()) {
        guesses.push_back(std::string(word.substr(0, root)).append(ending));
      }
    }
  }
}

// A stemmer takes nothing off a root without a vowel, as in "rnni" for "runni".
void add_stems_with_a_vowel(Analyzer& analyzer, std::string_view word,
                            std::vector<std::string>& stems) {
  constexpr std::string_view kVowels = "aeiou";
  constexpr size_t kShortRoot = 3;
  const size_t consonants = word.find_first_of(kVowels);
  if (!is_ascii(word) || consonants < kShortRoot || consonants >= word.size() ||
      word.size() - consonants > 2) {
    return;
  }
  for (size_t at = 1; at < consonants; ++at) {
    for (const char vowel : kVowels) {
      for (const size_t replaced : {0, 1}) {
        const std::string guess = std::string(word).replace(at, replaced, 1, vowel);
        std::ranges::move(stems_of_completions(analyzer, guess), std::back_inserter(stems));
      }
    }
  }
}

}  // namespace

std::vector<std::string> stems_of_completions(Analyzer& analyzer, std::string_view prefix) {
  if (!is_worth_guessing(analyzer, prefix)) return {};
  std::vector<std::string> stems = {analyzer.stem(prefix)};
  std::string guess;
  for (const size_t root : root_sizes(prefix)) {
    if (root == prefix.size() && !may_inflect(analyzer.spec(), prefix)) break;
    for (const std::string& ending : analyzer.endings()) {
      if (root < prefix.size() &&
          (ending[0] != prefix[root] || !ending.starts_with(prefix.substr(root))))
        continue;
      if (root == prefix.size() && count_characters(ending) > kMaxInflectionCharacters) continue;
      std::string stem = analyzer.stem(guess.assign(prefix.substr(0, root)).append(ending));
      if (!stem.starts_with(prefix)) stems.push_back(std::move(stem));
    }
  }
  std::erase_if(stems, [prefix](const std::string& stem) { return stem.starts_with(prefix); });
  sort_distinct(stems);
  return stems;
}

std::vector<std::string> stems_of_corrections(Analyzer& analyzer, std::string_view word,
                                              uint32_t distance, bool is_prefix,
                                              std::span<const Query> known) {
  if (!is_worth_guessing(analyzer, word) || distance == 0) return {};
  std::vector<std::string> guesses;
  add_swaps_and_deletions(word, guesses);
  add_letters(word, guesses);
  add_corrected_endings(analyzer, word, distance, guesses);
  if (is_prefix) add_unfinished_endings(analyzer, word, guesses);
  for (std::string& guess : guesses) guess = analyzer.stem(guess);
  if (is_prefix) add_stems_with_a_vowel(analyzer, word, guesses);

  std::vector<Expansion> near_terms(known.begin(), known.end());
  std::vector<std::string> stems;
  for (std::string& stem : guesses) {
    if (std::ranges::none_of(near_terms,
                             [&](Expansion& near) { return near.match(stem).has_value(); })) {
      stems.push_back(std::move(stem));
    }
  }
  sort_distinct(stems);
  return stems;
}

}  // namespace winnow

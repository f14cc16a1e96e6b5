#include "text/query/stem_guesses.hpp"

#include <algorithm>
#include <utility>

#include "text/analysis/utf8.hpp"
#include "text/query/expansion.hpp"

namespace winnow {
namespace {

constexpr size_t kMaxWordBytes = 64;            // a longer word is in no language
constexpr size_t kMaxInflectionCharacters = 3;  // only these change a root: runn-ing, happ-y
constexpr size_t kMinRootCharacters = 2;

bool is_worth_guessing(const Analyzer& analyzer, std::string_view word) {
  const AnalyzerSpec& spec = analyzer.spec();
  return !spec.language.empty() && spec.tokenizer != TokenizerKind::Ngram &&
         word.size() <= kMaxWordBytes;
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

}  // namespace

std::vector<std::string> stems_of_completions(Analyzer& analyzer, std::string_view prefix) {
  if (!is_worth_guessing(analyzer, prefix)) return {};
  std::vector<std::string> stems = {analyzer.stem(prefix)};
  std::string guess;
  for (const size_t root : root_sizes(prefix)) {
    for (const std::string& ending : analyzer.endings()) {
      if (!ending.starts_with(prefix.substr(root))) continue;
      if (root == prefix.size() && count_characters(ending) > kMaxInflectionCharacters) continue;
      std::string stem = analyzer.stem(guess.assign(prefix.substr(0, root)).append(ending));
      if (!stem.starts_with(prefix)) stems.push_back(std::move(stem));
    }
  }
  std::erase_if(stems, [prefix](const std::string& stem) { return stem.starts_with(prefix); });
  sort_distinct(stems);
  return stems;
}

std::string prefix_in_stems(Analyzer& analyzer, std::string_view prefix) {
  if (!is_worth_guessing(analyzer, prefix) || is_ascii(prefix)) return std::string(prefix);
  // With a tail that is no ending, the stemmer changes only what it changes anywhere in a word.
  constexpr std::string_view kTail = "qq";
  const std::string stem = analyzer.stem(std::string(prefix).append(kTail));
  if (stem.size() <= kTail.size() || !stem.ends_with(kTail)) return std::string(prefix);
  return stem.substr(0, stem.size() - kTail.size());
}

std::vector<std::string> stems_of_corrections(Analyzer& analyzer, std::string_view word,
                                              std::string_view term, uint32_t distance) {
  if (!is_worth_guessing(analyzer, word) || distance == 0) return {};
  std::vector<std::string> guesses;
  add_swaps_and_deletions(word, guesses);
  add_letters(word, guesses);
  add_corrected_endings(analyzer, word, distance, guesses);

  Expansion near_term(
      {.kind = Query::Kind::Fuzzy, .distance = distance, .text = std::string(term)});
  std::vector<std::string> stems;
  for (const std::string& guess : guesses) {
    std::string stem = analyzer.stem(guess);
    if (!near_term.match(stem)) stems.push_back(std::move(stem));
  }
  sort_distinct(stems);
  return stems;
}

}  // namespace winnow

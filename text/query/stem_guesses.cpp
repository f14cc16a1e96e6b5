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

constexpr std::string_view kVowels = "aeiou";

// Takes the stem of a guess with an "a" at `at`. In a root, any vowel stems alike. False if the
// stem does not have that place.
bool add_with_each_vowel(const std::string& stem, std::string_view guess, size_t at,
                         std::vector<std::string>& stems) {
  if (!stem.starts_with(guess.substr(0, at + 1))) return false;
  for (const char vowel : kVowels) stems.emplace_back(stem)[at] = vowel;
  return true;
}

// What a stemmer takes off depends mostly on the last letters, and on where the vowels are.
void add_stems_with_a_letter(Analyzer& analyzer, std::string_view word,
                             std::vector<std::string>& stems) {
  constexpr size_t kLastLetters = 2;
  constexpr size_t kEndingLetters = 5;
  if (!is_ascii(word)) return;
  for (size_t at = 0; at <= word.size(); ++at) {
    for (size_t replaced = 0; replaced <= 1 && at + replaced <= word.size(); ++replaced) {
      std::string guess = std::string(word).replace(at, replaced, 1, 'a');
      if (at + kEndingLetters < word.size() &&
          add_with_each_vowel(analyzer.stem(guess), guess, at, stems)) {
        continue;
      }
      for (const char letter :
           at + kLastLetters >= word.size() ? "abcdefghijklmnopqrstuvwxyz" : kVowels) {
        guess[at] = letter;
        stems.push_back(analyzer.stem(guess));
      }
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
  constexpr size_t kMaxTail = 16;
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

// Two letters that are swapped may hide the beginning of an ending, as in "cutit" for "cutti".
void add_stems_after_a_swap(Analyzer& analyzer, std::string_view word,
                            std::vector<std::string>& stems) {
  const std::u32string characters = decode_utf8(word);
  for (size_t i = 1; i < characters.size(); ++i) {
    std::u32string swapped = characters;
    std::swap(swapped[i - 1], swapped[i]);
    std::ranges::move(stems_of_completions(analyzer, encode_utf8(swapped)),
                      std::back_inserter(stems));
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

size_t letters_before_an_ending(const Analyzer& analyzer, std::string_view prefix) {
  for (const size_t root : root_sizes(is_worth_guessing(analyzer, prefix) ? prefix : "")) {
    const size_t letters = count_characters(prefix.substr(0, root));
    const auto is_begun = [&](const std::string& ending) {
      return ending.starts_with(prefix.substr(root));
    };
    if (is_sure_root(letters, prefix.substr(root)) &&
        std::ranges::any_of(analyzer.endings(), is_begun)) {
      return letters;
    }
  }
  return count_characters(prefix);
}

std::vector<std::string> stems_of_corrections(Analyzer& analyzer, std::string_view word,
                                              uint32_t distance, bool is_prefix,
                                              std::span<const Query> known) {
  if (!is_worth_guessing(analyzer, word) || distance == 0) return {};
  std::vector<std::string> guesses;
  add_swaps_and_deletions(word, guesses);
  add_corrected_endings(analyzer, word, distance, guesses);
  if (is_prefix) add_unfinished_endings(analyzer, word, guesses);
  for (std::string& guess : guesses) guess = analyzer.stem(guess);
  add_stems_with_a_letter(analyzer, word, guesses);
  if (is_prefix) add_stems_after_a_swap(analyzer, word, guesses);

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

#include "text/analysis/beginnings.hpp"

#include <unicode/uchar.h>
#include <unicode/unorm2.h>

#include <algorithm>

#include "text/analysis/term_maker.hpp"
#include "text/analysis/token.hpp"
#include "text/analysis/utf8.hpp"

namespace winnow {
namespace {

bool has_stem(TermMaker& maker, std::string_view word, std::string_view stem) {
  std::string own(word);
  maker.stem(own);
  return own == stem;
}

// The size of the shortest beginning from which a query guesses `guess`.
size_t bytes_to_guess(const TermMaker& maker, std::string_view guess) {
  size_t least = guess.size();
  for (const std::string& ending : maker.endings()) {
    if (ending.back() != guess.back() || !guess.ends_with(ending)) continue;
    size_t root = guess.size() - ending.size();
    if (count_characters(guess.substr(0, root)) < kMinRootCharacters) continue;
    if (count_characters(ending) > kMaxInflectionCharacters ||
        !may_inflect(maker.spec(), guess.substr(0, root))) {
      next_character(guess, root);
    }
    least = std::min(least, root);
  }
  return least;
}

}  // namespace

bool may_inflect(const AnalyzerSpec& spec, std::string_view root) {
  return spec.language != "english" || spec.is_first_version() ||
         (root.size() > 1 && root.back() == root[root.size() - 2]);
}

std::string beginning_term(std::string_view beginning) {
  constexpr size_t kMaxBytes = 230;  // which leaves it shorter than any shortened term
  return stop_term(beginning.substr(0, character_start(beginning, kMaxBytes))) + kStopMark;
}

std::string spelling_term(std::string_view spelling) { return beginning_term(stop_term(spelling)); }

// It is so where the word is its stem and a known ending, and the stem stays a sure root even if
// it loses a letter.
bool is_regular(const TermMaker& maker, std::string_view word, std::string_view stem) {
  if (!word.starts_with(stem)) return false;
  const std::string_view ending = word.substr(stem.size());
  return ending.empty() || (std::ranges::count(maker.endings(), ending) > 0 &&
                            is_sure_root(count_characters(stem) - 1, ending));
}

// A root of few letters is an edit from too many words. But most stored spellings would be plurals.
bool is_sure_root(size_t letters, std::string_view ending) {
  return letters >= (ending == "s" ? 2 : 4);
}

std::vector<std::string> beginnings_before_accents(const TermMaker& maker,
                                                   std::string_view written) {
  std::vector<std::string> beginnings;
  if (written.size() > kMaxGuessedBytes || is_ascii(written)) return beginnings;
  std::string whole;
  std::string beginning;
  for (size_t at = 0; at < written.size();) {
    const size_t start = at;
    const auto character = static_cast<UChar32>(next_character(written, at));
    if (start == 0 || u_getIntPropertyValue(character, UCHAR_NFC_QUICK_CHECK) != UNORM_MAYBE)
      continue;
    if (whole.empty()) maker.spell(written, whole);
    maker.spell(written.substr(0, start), beginning);
    if (!whole.starts_with(beginning)) beginnings.push_back(beginning);
  }
  return beginnings;
}

// With a tail that is no ending, the stemmer changes only what it changes anywhere in a word.
std::string beginning_of_stems(TermMaker& maker, std::string_view beginning) {
  if (beginning.size() > kMaxGuessedBytes || is_ascii(beginning)) return std::string(beginning);
  constexpr std::string_view kTail = "qq";
  std::string stem = std::string(beginning).append(kTail);
  maker.stem(stem);
  if (stem.size() <= kTail.size() || !stem.ends_with(kTail)) return std::string(beginning);
  return stem.substr(0, stem.size() - kTail.size());
}

// From the end backwards, each beginning that has the word's stem is a guess for shorter ones.
size_t bytes_to_store(TermMaker& maker, std::string_view word, std::string_view stem) {
  size_t guessed_from = SIZE_MAX;
  for (size_t size = word.size(); size > 0; size = character_start(word, size - 1)) {
    const std::string_view beginning = word.substr(0, size);
    if (stem.starts_with(beginning)) return 0;
    if (size == word.size() && stem.starts_with(word.substr(0, character_start(word, size - 1)))) {
      return 0;
    }
    if (size > kMaxGuessedBytes) return size;
    const bool is_guessed = size >= guessed_from;
    if (size > guessed_from) continue;
    if (size == word.size() || has_stem(maker, beginning, stem)) {
      guessed_from = bytes_to_guess(maker, beginning);
    } else if (!is_guessed && !stem.starts_with(beginning_of_stems(maker, beginning))) {
      return size;
    }
  }
  return 0;
}

}  // namespace winnow

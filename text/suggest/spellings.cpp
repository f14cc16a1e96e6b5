#include "text/suggest/spellings.hpp"

#include <unicode/locid.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <vector>

#include "text/analysis/characters.hpp"
#include "text/analysis/literals.hpp"
#include "text/analysis/utf8.hpp"
#include "text/query/expansion.hpp"
#include "text/query/unfinished_character.hpp"

namespace winnow {
namespace {

// A spelling is usual once it has been met so often.
constexpr uint32_t kVotes = 3;
constexpr uint32_t kMaxRowsForSpelling = 100;
constexpr uint32_t kRowsForCompletions = 20;

std::string in_lower_case(std::string_view text, const Analyzer& analyzer) {
  std::string lower;
  icu::UnicodeString::fromUTF8({text.data(), static_cast<int32_t>(text.size())})
      .toLower(icu::Locale(analyzer.folding().turkish ? "tr" : ""))
      .toUTF8String(lower);
  return lower;
}

std::string_view written_form(const Token& token, std::string_view text) {
  return text.substr(token.begin, token.end - token.begin);
}

// What lies between spaces and has the term's first letters. Analysing the rest is seldom needed.
std::vector<std::string_view> likely_places(std::string_view text, std::string_view term) {
  constexpr size_t kLetters = 3;
  const std::string lower = lower_ascii(text);
  std::vector<std::string_view> places;
  for (size_t at = 0; (at = lower.find(term.substr(0, kLetters), at)) != std::string::npos;) {
    const size_t begin = text.rfind(' ', at) + 1;
    at = std::min(text.find(' ', at + 1), text.size());
    places.push_back(text.substr(begin, at - begin));
  }
  return places;
}

}  // namespace

std::string_view without_elision(Analyzer& analyzer, std::string_view written) {
  for (size_t at = 0; at < written.size();) {
    if (kind_of(next_character(written, at)) != CharacterKind::Apostrophe) continue;
    return analyzer.spell(written) == analyzer.spell(written.substr(at)) ? written.substr(at)
                                                                         : written;
  }
  return written;
}

std::optional<Spelling> find_spelling(SuggestionSource& source, Analyzer& analyzer,
                                      const std::string& term, const std::string& typed,
                                      uint32_t edits) {
  const AnalyzerSpec& spec = analyzer.spec();
  const uint32_t enough = spec.language.empty() && !spec.unaccent ? 1 : kVotes;
  Expansion fitting(
      {.kind = Query::Kind::Fuzzy, .is_prefix = true, .distance = edits, .text = typed});
  std::map<std::string, uint32_t> votes;
  std::optional<Spelling> best;
  uint32_t best_votes = 0;
  uint32_t rows = 0;
  source.read({.kind = Query::Kind::Term, .text = term}, [&](std::string_view text) {
    std::vector<std::string_view> places;
    const auto add_places = [&](std::string_view part) {
      analyzer.analyze(part, [&](std::span<const Token> tokens) {
        for (const Token& token : tokens) {
          if (token.term == term) places.push_back(written_form(token, part));
        }
      });
    };
    if (spec.dictionaries.empty()) std::ranges::for_each(likely_places(text, term), add_places);
    if (places.empty()) add_places(text);
    for (const std::string_view written : places) {
      Spelling found{in_lower_case(without_elision(analyzer, written), analyzer),
                     fitting.match(analyzer.spell(written)).has_value()};
      const uint32_t count = ++votes[found.text];
      if (best && std::tie(found.fits, count) <= std::tie(best->fits, best_votes)) continue;
      best = std::move(found);
      best_votes = count;
    }
    return ++rows < kMaxRowsForSpelling && !(best && best->fits && best_votes >= enough);
  });
  if (best && rows == kMaxRowsForSpelling) best->fits = true;
  return best;
}

// In a script without spaces, what was typed may have begun several words earlier.
std::set<std::string> find_completions(SuggestionSource& source, Analyzer& analyzer,
                                       const Query& query, std::string_view typed) {
  const std::u32string keys = keystrokes(analyzer.spell(typed));
  const bool is_unspaced = kind_of(character_at(typed, 0)) == CharacterKind::Unspaced;
  std::set<std::string> completions;
  uint32_t rows = 0;
  source.read(query, [&](std::string_view text) {
    std::vector<std::string_view> words;
    analyzer.analyze_query(text, [&](std::span<const Token> tokens) {
      for (const Token& token : tokens) {
        if (token.role == (is_unspaced ? Role::Whole : Role::Word) && !is_stop_term(token.term)) {
          words.push_back(written_form(token, text));
        }
      }
    });
    for (const std::string_view word : words) {
      const size_t begin = word.data() - text.data();
      if (keystrokes(analyzer.spell(word)).starts_with(keys)) {
        completions.insert(in_lower_case(without_elision(analyzer, word), analyzer));
      }
      for (size_t size = 1; is_unspaced && size <= word.size(); ++size) {
        if (!text.substr(0, begin + size).ends_with(typed)) continue;
        completions.insert(std::string(typed).append(word.substr(size)));
      }
    }
    return ++rows < kRowsForCompletions;
  });
  return completions;
}

}  // namespace winnow

#include "text/suggest/suggester.hpp"

#include <unicode/uchar.h>

#include <algorithm>
#include <set>
#include <utility>

#include "columnar/interrupts.hpp"
#include "text/analysis/characters.hpp"
#include "text/analysis/utf8.hpp"
#include "text/query/column_words.hpp"
#include "text/query/compiler.hpp"
#include "text/query/query_shape.hpp"
#include "text/query/typed_word.hpp"
#include "text/suggest/spellings.hpp"
#include "text/suggest/term_contest.hpp"

namespace winnow {
namespace {

// A word that is in so many rows is taken to be no typo: on its own, and along with others.
constexpr double kTrustedRows = 100;
constexpr double kTrustedRowsInContext = 10;

// Without stop words, but for an unfinished one. A run of a script without spaces counts as one.
std::vector<std::string_view> words_of(Analyzer& analyzer, std::string_view text,
                                       bool is_unfinished) {
  std::vector<std::string_view> words;
  size_t begin = 0;
  size_t end = 0;
  for (const ColumnWords::Word& word :
       ColumnWords(analyzer, 0, text).words({.last_is_prefix = is_unfinished})) {
    if (!words.empty() && word.begin <= end) {
      words.pop_back();
    } else {
      begin = word.begin;
    }
    end = word.end;
    words.push_back(without_elision(analyzer, text.substr(begin, end - begin)));
  }
  return words;
}

class Suggester {
 public:
  Suggester(SuggestionSource& source, Analyzer& analyzer) : source_(source), analyzer_(analyzer) {}

  Query query_for(std::string_view words, bool typos = false, bool prefix = false) const {
    const SearchedColumn column = {{}, &analyzer_};
    return compile_query({.kind = Expression::Kind::Match,
                          .text = std::string(words),
                          .count = 1,
                          .require_all = true,
                          .typos = typos,
                          .prefix = prefix},
                         {&column, 1});
  }

  std::vector<Candidate> choices_for(std::string_view word, bool is_unfinished, size_t limit) {
    TermContest contest(source_, analyzer_, analyzer_.spell(word), limit);
    if (kind_of(character_at(word, 0)) == CharacterKind::Unspaced) {
      if (is_unfinished) enter_from_rows(contest, query_for(word, false, true), word);
      if (contest.winners().empty()) enter_written(contest, std::string(word));
      return {contest.winners().begin(), contest.winners().end()};
    }
    const Query exact = query_for(word);
    if (exact.kind != Query::Kind::Term) {
      enter_written(contest, std::string(word));
    } else if (!is_stop_term(exact.text)) {
      contest.enter(exact);
    }
    if (is_unfinished) enter_readings(contest, word, false, true);
    if (is_unfinished && contest.winners().empty()) enter_stop_words(contest, word);
    if (contest.raise_the_bar() < trusted_rows_) enter_readings(contest, word, true, is_unfinished);
    return {contest.winners().begin(), contest.winners().end()};
  }

  // False if no row has a spelling.
  bool spell(Candidate& choice, std::string_view word) {
    if (choice.spelling.empty()) {
      const std::optional<Spelling> found =
          find_spelling(source_, analyzer_, choice.term, analyzer_.spell(word), choice.edits);
      if (!found) return false;
      choice.spelling = found->text;
    }
    return true;
  }

  // From now on only the rows with this word count.
  void settle(std::string_view word) {
    source_.require(query_for(word));
    trusted_rows_ = kTrustedRowsInContext;
  }

 private:
  void enter_written(TermContest& contest, std::string word) {
    const Query query = query_for(word);
    std::string term =
        query.kind == Query::Kind::Term ? query.text : analyzer_.stem(analyzer_.spell(word));
    contest.enter({std::move(term), source_.count(query), 0, std::move(word)});
  }

  void enter_from_rows(TermContest& contest, const Query& query, std::string_view word) {
    for (const std::string& completion : find_completions(source_, analyzer_, query, word)) {
      enter_written(contest, completion);
    }
  }

  // They are the commonest of all, and so are offered only where nothing else completes the word.
  void enter_stop_words(TermContest& contest, std::string_view word) {
    const std::string typed = analyzer_.spell(word);
    for (const std::string& stop_word : analyzer_.stop_words()) {
      if (stop_word.starts_with(typed))
        contest.enter(Query{.kind = Query::Kind::Term, .text = stop_term(stop_word)});
    }
  }

  // Behind the mark of stop words are also the beginnings that do not lead to a word's stem.
  void enter_readings(TermContest& contest, std::string_view word, bool typos, bool prefix) {
    const Query typed = query_for(word, typos, prefix);
    if (!is_typed_word(typed)) return;
    for (const Query& reading : typed.should) {
      if (reading.tier != (typos ? Query::kTypo : Query::kCompletion) || reading.text.empty())
        continue;
      if (!is_stop_term(reading.text)) {
        Query nearest = within_one_edit(reading);
        nearest.trusts_first_letter = false;
        contest.enter(nearest);
      } else if (!typos && !analyzer_.may_begin_stop_word(analyzer_.spell(word))) {
        enter_from_rows(contest, reading, word);
      }
    }
    // Two edits take several times as long to find as one.
    if (!contest.winners().empty()) return;
    for (const Query& reading : typed.should) {
      if (has_two_edits(reading)) contest.enter(reading);
    }
  }

  SuggestionSource& source_;
  Analyzer& analyzer_;
  double trusted_rows_ = kTrustedRows;
};

}  // namespace

// The words are settled from left to right, each among the rows that have those before it.
std::vector<Suggestion> suggest(SuggestionSource& source, Analyzer& analyzer,
                                std::string_view typed, size_t limit) {
  if (typed.empty()) return {};
  const char32_t last = character_at(typed, character_start(typed, typed.size() - 1));
  const bool is_unfinished = u_isUWhiteSpace(static_cast<UChar32>(last)) == 0;
  const std::vector<std::string_view> words = words_of(analyzer, typed, is_unfinished);
  if (words.empty() || limit == 0) return {};

  Suggester suggester(source, analyzer);
  std::string settled(typed.data(), words[0].data());
  for (size_t i = 0; i + 1 < words.size(); ++i) {
    check_interrupts();
    std::vector<Candidate> best = suggester.choices_for(words[i], false, 1);
    if (best.empty() || (best[0].edits > 0 && !suggester.spell(best[0], words[i]))) return {};
    const std::string_view word = best[0].edits > 0 ? best[0].spelling : words[i];
    suggester.settle(word);
    settled.append(word).append(words[i].data() + words[i].size(), words[i + 1].data());
  }

  std::vector<Candidate> choices = suggester.choices_for(words.back(), is_unfinished, limit);
  std::vector<Suggestion> suggestions;
  std::set<std::string_view> seen;
  for (Candidate& choice : choices) {
    check_interrupts();
    if (suggester.spell(choice, words.back()) && seen.insert(choice.spelling).second) {
      suggestions.push_back({settled + choice.spelling, choice.rows});
    }
  }
  return suggestions;
}

}  // namespace winnow

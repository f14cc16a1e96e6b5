// Finds the terms that a typed word most likely stands for. Stored counts only rule terms out, so
// the winners depend on nothing but the rows that count.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "text/analysis/analyzer.hpp"
#include "text/suggest/suggestion_source.hpp"

namespace winnow {

struct Candidate {
  // Its rows, of which it needs 16 times as many to make up for an edit.
  double merit() const;

  // The best first.
  bool operator<(const Candidate& other) const;

  std::string term;
  uint64_t rows;
  uint32_t edits;
  std::string spelling;  // empty until it is needed
};

class TermContest {
 public:
  // `typed` is as Analyzer::spell() gives it.
  TermContest(SuggestionSource& source, Analyzer& analyzer, std::string typed, size_t limit)
      : source_(source), analyzer_(analyzer), typed_(std::move(typed)), limit_(limit) {}

  // Enters the terms of a Term, Prefix or Fuzzy leaf that is a reading of the word.
  void enter(const Query& reading);
  void enter(Candidate candidate);

  // From now on a candidate has to beat all that have entered so far. Returns the merit to beat.
  double raise_the_bar();

  const std::set<Candidate>& winners() const { return winners_; }

 private:
  bool enter_common_completions(const Query& prefix);
  void enter_expansion(const Query& leaf);
  void enter_term(std::string_view term, uint32_t edits, bool is_exact);
  bool may_win(uint64_t rows, uint32_t edits) const;

  SuggestionSource& source_;
  Analyzer& analyzer_;
  std::string typed_;
  size_t limit_;
  double bar_ = 0;
  std::set<Candidate> winners_;
  std::map<std::string, uint32_t, std::less<>> edits_;  // of the winners' terms
};

}  // namespace winnow

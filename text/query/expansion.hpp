// The terms that a Prefix, Fuzzy or Regex leaf stands for, and how to seek them in a dictionary.
//
//   seek(first_candidate());
//   while (there is a term)
//     if (match(term)) { take it; step to the next term; }
//     else if (next_candidate(term, next)) seek(next);
//     else break;
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "text/analysis/folding.hpp"
#include "text/query/analyzed_text.hpp"
#include "text/query/query.hpp"

namespace winnow {

// Terms are in byte order. Any order of calls is right; ascending terms are the fastest, because
// the work on a prefix shared with the last term is kept.
class Expansion {
 public:
  // Of a Phrase, it takes the last term as a prefix.
  explicit Expansion(const Query& leaf);
  Expansion(Expansion&&) noexcept;
  Expansion& operator=(Expansion&&) noexcept;
  ~Expansion();

  // The number of edits if the term matches, which is 0 for a prefix or a regex.
  std::optional<uint32_t> match(std::string_view term);

  // Whether the term is a shortened one, whose beginning does not settle it. Only a row has the
  // rest.
  bool needs_row(std::string_view term) {
    return term.size() > kMinKeptBytes && is_left_open(term);
  }

  // match() for one of a row's terms, which is right for those too.
  std::optional<uint32_t> match(const AnalyzedText& row, uint32_t index);

  // No smaller term matches or needs a row.
  std::string first_candidate();

  // Sets `next` to a string after `rejected` such that no term between the two matches or needs a
  // row. False if no later term does.
  bool next_candidate(std::string_view rejected, std::string& next);

  bool is_regex() const { return is_regex_; }

  // About the most memory that it comes to hold.
  size_t max_bytes() const;

 private:
  class Walk;

  bool remove_scope(std::string_view& term) const;
  bool next_in_scope(std::string_view rejected, std::string& next);
  bool is_left_open(std::string_view term);
  bool may_begin_with(std::string_view beginning);

  std::string scope_;      // that all its terms have, and the members below leave out
  bool seeks_stop_words_;  // and nothing else, if the leaf's text has their mark
  bool is_short_ = false;  // so that what a shortened term has kept settles it
  bool is_regex_;
  std::string prefix_;
  std::unique_ptr<Walk> walk_;  // null for a Prefix
};

}  // namespace winnow

// The commonest terms that begin with a prefix, or are within one edit of a word, and a bound on
// how common the others are.
//
// A common completion outranks a rare one, so a search for "c*" seldom needs more than these few.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "text/index/term_field.hpp"
#include "text/query/query.hpp"

namespace winnow {

class CommonCompletions {
 public:
  static constexpr size_t kTerms = 24;

  // Counts in one more segment. Takes a Prefix, or a Fuzzy of at most one edit.
  void add(TermField field, const Query& leaf);

  // Each with most_docs().
  const std::map<std::string, uint64_t, std::less<>>& terms() const { return terms_; }

  // No other completion is in more docs.
  uint64_t most_other_docs() const { return most_other_docs_; }

  uint64_t most_docs(std::string_view term) const {
    const auto found = terms_.find(term);
    return found != terms_.end() ? found->second : most_other_docs_;
  }

  uint64_t most_docs() const;

  // Every term of a Fuzzy, in order, unless they are many. That spares a second walk.
  std::optional<std::vector<std::string_view>> all_terms() const;

 private:
  void add_to_all(const std::vector<std::string>& terms);

  std::optional<std::string> all_{std::in_place};  // each is followed by a NUL
  std::map<std::string, uint64_t, std::less<>> terms_;
  uint64_t most_other_docs_ = 0;
};

}  // namespace winnow

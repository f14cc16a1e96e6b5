// The commonest terms that begin with a prefix, and a bound on how common the others are.
//
// A common completion outranks a rare one, so a search for "c*" seldom needs more than these few.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "text/index/term_field.hpp"

namespace winnow {

class CommonCompletions {
 public:
  static constexpr size_t kTerms = 24;

  // Counts in one more segment.
  void add(TermField field, std::string_view prefix);

  // Each with most_docs().
  const std::map<std::string, uint64_t, std::less<>>& terms() const { return terms_; }

  // No other completion is in more docs.
  uint64_t most_other_docs() const { return most_other_docs_; }

  uint64_t most_docs(std::string_view term) const {
    const auto found = terms_.find(term);
    return found != terms_.end() ? found->second : most_other_docs_;
  }

 private:
  std::map<std::string, uint64_t, std::less<>> terms_;
  uint64_t most_other_docs_ = 0;
};

}  // namespace winnow

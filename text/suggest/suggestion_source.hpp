// Where suggestions come from.
#pragma once

#include <functional>
#include <string_view>

#include "text/index/term_field.hpp"
#include "text/query/query.hpp"

namespace winnow {

// A text column in some segments, of which only some rows count. The dictionaries have the words of
// the others too, so they may tell only where to look.
class SuggestionSource {
 public:
  SuggestionSource() = default;
  SuggestionSource(const SuggestionSource&) = delete;
  SuggestionSource& operator=(const SuggestionSource&) = delete;
  virtual ~SuggestionSource() = default;

  virtual size_t segment_count() const = 0;
  virtual TermField dictionary(size_t segment) const = 0;

  // From now on a row counts only if it also matches this, in which the column is field 0.
  virtual void require(const Query& query) = 0;

  virtual uint64_t count(size_t segment, const TermEntry& term) = 0;
  virtual uint64_t count(const Query& query) = 0;

  // Calls `visit` with the text of each row that matches, until it returns false.
  virtual void read(const Query& query, const std::function<bool(std::string_view)>& visit) = 0;
};

}  // namespace winnow

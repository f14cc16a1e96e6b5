// Evaluates a bound search on one row after another, as a sequential scan or a recheck does.
#pragma once

#include "am/analysis/bound_query.hpp"

#include <vector>

#include "text/query/matcher.hpp"

namespace winnow {

class RowSearch {
 public:
  explicit RowSearch(Datum bound_query);
  RowSearch(const RowSearch&) = delete;
  RowSearch& operator=(const RowSearch&) = delete;
  ~RowSearch() = default;

  bool uses_dictionaries() const;

  // `shape` is that of the value's type. An array is a list of columns, unless the query is for one
  // whole. Without dictionaries, no value makes this raise an error.
  bool matches(Datum value, TextShape shape);

 private:
  bool matches_columns(Datum texts);

  BoundQuery bound_;
  Matcher matcher_;
  std::vector<AnalyzedText> fields_;
};

}  // namespace winnow

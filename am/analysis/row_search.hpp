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

  // Without dictionaries, no value makes these raise an error.
  bool matches_text(Datum text);
  bool matches_array(Datum texts);

 private:
  bool match_fields();

  BoundQuery bound_;
  Matcher matcher_;
  std::vector<AnalyzedText> fields_;
};

}  // namespace winnow

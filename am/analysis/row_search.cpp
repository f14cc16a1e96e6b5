#include "am/analysis/row_search.hpp"

#include <algorithm>

#include "am/analysis/query_datum.hpp"
#include "am/analysis/text_datum.hpp"

namespace winnow {

RowSearch::RowSearch(Datum bound_query)
    : bound_(BoundQuery::from_datum(bound_query)),
      matcher_(bound_.query),
      fields_(bound_.analyzers.size()) {}

bool RowSearch::uses_dictionaries() const {
  return std::any_of(bound_.analyzers.begin(), bound_.analyzers.end(),
                     [](const auto& analyzer) { return !analyzer->spec().dictionaries.empty(); });
}

bool RowSearch::match_fields() {
  const bool matches = matcher_.matches(fields_);
  for (AnalyzedText& field : fields_) field.release_if_large();
  return matches;
}

bool RowSearch::matches_text(Datum text) {
  analyze_datum(*bound_.analyzers[0], text, fields_[0]);
  return match_fields();
}

bool RowSearch::matches_array(Datum texts) {
  const std::vector<std::optional<Datum>> values = array_elements(texts);
  for (size_t field = 0; field < fields_.size(); ++field) {
    const std::optional<Datum> value = field < values.size() ? values[field] : std::nullopt;
    if (value) {
      analyze_datum(*bound_.analyzers[field], *value, fields_[field]);
    } else {
      fields_[field].clear();
    }
  }
  return match_fields();
}

}  // namespace winnow

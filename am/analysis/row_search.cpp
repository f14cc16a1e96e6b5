#include "am/analysis/row_search.hpp"

#include <algorithm>

#include "am/analysis/query_datum.hpp"
#include "am/analysis/searched_value.hpp"
#include "am/analysis/text_datum.hpp"
#include "text/analysis/string_list.hpp"

namespace winnow {

RowSearch::RowSearch(Datum bound_query)
    : bound_(BoundQuery::from_datum(bound_query)),
      matcher_(bound_.query),
      fields_(bound_.analyzers.size()) {}

bool RowSearch::uses_dictionaries() const {
  return std::any_of(bound_.analyzers.begin(), bound_.analyzers.end(),
                     [](const auto& analyzer) { return !analyzer->spec().dictionaries.empty(); });
}

bool RowSearch::matches(Datum value, TextShape shape) {
  if (shape == TextShape::Array && bound_.shape == TextShape::Plain) {
    analyze_columns(value);
  } else {
    fields_[0].assign(*bound_.analyzers[0], SearchedValue(value, shape).view());
  }
  const bool matches = matcher_.matches(fields_);
  for (AnalyzedText& field : fields_) field.release_if_large();
  return matches;
}

// A later branch of a UNION may have more elements than the first has columns. The last takes them.
void RowSearch::analyze_columns(Datum texts) {
  const std::vector<std::optional<Datum>> values = array_elements(texts);
  for (size_t field = 0; field < fields_.size(); ++field) {
    if (field + 1 == fields_.size() && values.size() > fields_.size()) {
      StringListWriter rest;
      for (const std::optional<Datum>& each : std::span(values).subspan(field)) {
        if (each) rest.add(Utf8Datum(*each).view());
      }
      fields_[field].assign(*bound_.analyzers[field], rest.finish());
    } else if (field < values.size() && values[field]) {
      analyze_datum(*bound_.analyzers[field], *values[field], fields_[field]);
    } else {
      fields_[field].clear();
    }
  }
}

}  // namespace winnow

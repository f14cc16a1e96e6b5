#include "am/analysis/row_search.hpp"

#include <algorithm>

#include "am/analysis/query_datum.hpp"
#include "am/analysis/text_datum.hpp"
#include "am/analysis/value_strings.hpp"
#include "text/query/list_matcher.hpp"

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
  bool matches = false;
  if (shape == TextShape::Plain) {
    analyze_datum(*bound_.analyzers[0], value, fields_[0]);
    matches = matcher_.matches(fields_);
  } else if (shape == TextShape::Array && bound_.shape == TextShape::Plain) {
    matches = matches_columns(value);
  } else {
    ListMatcher list(bound_.query, matcher_, *bound_.analyzers[0], fields_, 0);
    for_each_string_of(value, shape, std::bind_front(&ListMatcher::add, &list));
    matches = list.finish();
  }
  for (AnalyzedText& field : fields_) field.release_if_large();
  return matches;
}

// A later branch of a UNION may have more elements than the first has columns. The last takes them.
bool RowSearch::matches_columns(Datum texts) {
  const std::vector<std::optional<Datum>> values = array_elements(texts);
  const size_t singles = fields_.size() - (values.size() > fields_.size() ? 1 : 0);
  for (size_t field = 0; field < singles; ++field) {
    if (field < values.size() && values[field]) {
      analyze_datum(*bound_.analyzers[field], *values[field], fields_[field]);
    } else {
      fields_[field].clear();
    }
  }
  if (singles == fields_.size()) return matcher_.matches(fields_);
  ListMatcher rest(bound_.query, matcher_, *bound_.analyzers[singles], fields_, singles);
  for (const std::optional<Datum>& each : std::span(values).subspan(singles)) {
    if (each) rest.add(Utf8Datum(*each).view(), {});
  }
  return rest.finish();
}

}  // namespace winnow

// A value of type winnow.bound_query: an analysed query, with the analyzer of each searched column.
#pragma once

#include "am/pg/boundary.hpp"

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "text/analysis/analyzer.hpp"
#include "text/analysis/text_shape.hpp"
#include "text/query/query.hpp"

namespace winnow {

struct BoundQuery {
  // A leaf's field is the position of its column on the operator's left side, from 0.
  Query query;
  std::vector<std::shared_ptr<Analyzer>> analyzers;  // by field
  TextShape shape = TextShape::Plain;                // of its only column, if it is any other

  // Decodes; the words were analysed when the value was made.
  static BoundQuery from_datum(Datum value);
};

// Renumbers the leaves: field i becomes fields[i].
void map_fields(Query& query, std::span<const uint16_t> fields);

}  // namespace winnow

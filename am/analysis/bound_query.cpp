#include "am/analysis/bound_query.hpp"

#include "am/analysis/analyzer_cache.hpp"
#include "am/analysis/query_source.hpp"
#include "am/analysis/text_datum.hpp"
#include "columnar/interrupts.hpp"

namespace winnow {

BoundQuery BoundQuery::from_datum(Datum value) {
  const DatumBytes bytes(value);
  ByteReader in(bytes_of(bytes.view()));
  const QuerySource source = QuerySource::read(in);
  BoundQuery bound{.query = source.read_analysed(in)};
  for (const ColumnBinding& column : source.columns) {
    bound.analyzers.push_back(analyzer_for(column.options));
    bound.shape = column.shape;
  }
  return bound;
}

void map_fields(Query& query, std::span<const uint16_t> fields) {
  check_recursion();
  query.field = fields[query.field];
  for (std::vector<Query>* children : {&query.must, &query.should, &query.must_not}) {
    for (Query& child : *children) map_fields(child, fields);
  }
}

}  // namespace winnow

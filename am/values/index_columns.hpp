// What an index stores for each of its columns, worked out once for each backend.
#pragma once

#include <memory>
#include <vector>

#include "am/segment/schema.hpp"
#include "am/values/codec.hpp"
#include "text/analysis/analyzer_spec.hpp"
#include "text/analysis/text_shape.hpp"

extern "C" {
#include "utils/relcache.h"
}

namespace winnow {

struct IndexColumn {
  FieldId field;
  Codec codec;
  Oid collation;
  AnalyzerSpec analyzer;               // of a Text field
  TextShape shape = TextShape::Plain;  // likewise
};

struct IndexColumns {
  // Refuses a column that cannot be indexed, with a hint, so a build calls this first. The result
  // stays valid through relcache invalidations for as long as it is held.
  static std::shared_ptr<const IndexColumns> of(Relation index);

  const IndexColumn& operator[](size_t field) const { return columns[field]; }

  Schema schema;
  std::vector<IndexColumn> columns;
};

}  // namespace winnow

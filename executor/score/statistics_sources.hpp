// Finds the index columns that hold the statistics of a table's column.
#pragma once

#include <functional>
#include <vector>

#include "am/index/snapshot.hpp"
#include "text/analysis/analyzer_spec.hpp"

namespace winnow {

struct StatisticsSource {
  Oid table;  // the one asked for, or a partition of it
  Oid index;
  FieldId field;
  float k1;
  float b;
  std::shared_ptr<const IndexContents> frozen;  // if set, what is read in place of the current docs
  std::shared_ptr<const IndexContents> first_read;  // only to compare
};

// One for each partition that has the column in an index with a like analyzer: the first by
// precedence, but a whole index before a partial one. `column` is as column_name() gives it.
std::vector<StatisticsSource> find_statistics_sources(Oid table, const char* column,
                                                      const AnalyzerSpec& analyzer);

// False only if the above finds nothing whatever the analyzer. It opens no partition.
bool may_have_statistics(Oid table, const char* column);

// Holds the locks only meanwhile, so that the partitions which a query does not read cost it none.
// Does nothing if the index has since been dropped. On a standby `read` may be cut short, and
// called again.
void read_source(const StatisticsSource& source,
                 const std::function<void(const IndexSnapshot&)>& read);

// Makes every later read see the index as it is now. Its locks last until the transaction ends.
// Not for a standby.
void freeze_source(StatisticsSource& source);

}  // namespace winnow

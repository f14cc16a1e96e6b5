// One run of a search scan: what its passes over the index read, and what they count.
#pragma once

#include <span>

#include "am/index/dead_segments.hpp"
#include "am/index/visibility.hpp"
#include "planner/search/key_expression.hpp"
#include "planner/search/scan_score.hpp"
#include "planner/search/table_rows.hpp"

namespace winnow {

struct SearchCounters {
  uint64_t segments_searched = 0;
  uint64_t segments_skipped = 0;
  uint64_t batches = 0;
  uint64_t full_sorts = 0;
};

struct Search {
  std::span<const Segment> segments;
  const Filter& filter;
  const Ordering& ordering;
  std::span<KeyExpression> expressions;  // one for each key of that kind
  ScanScore* score;                      // the plan's first, if it has any
  VisibleDocs* visible;                  // only if there are expressions
  DeadSegments& dead;
  TableRows& rows;
  TopKAlgorithm algorithm;
  float least_score;  // of a hit that the query can use
  SearchCounters& counters;
};

}  // namespace winnow

// One run of a search scan: what its passes over the index read, and what they count.
#pragma once

#include <span>

#include "am/visibility/dead_segments.hpp"
#include "am/visibility/visible_docs.hpp"
#include "executor/collect/segment_walk.hpp"
#include "executor/search/key_expression.hpp"
#include "executor/search/scan_score.hpp"
#include "executor/search/table_rows.hpp"

namespace winnow {

class TidLookup;

struct SearchCounters {
  uint64_t segments_searched = 0;
  uint64_t segments_skipped = 0;
  uint64_t segments_cached = 0;
  uint64_t batches = 0;
  uint64_t full_sorts = 0;
};

struct Search {
  Matches matches;
  TidLookup* lookup;  // if only the rows of another index count
  const Ordering& ordering;
  std::span<KeyExpression> expressions;  // one for each key of that kind
  Formula* quals;                        // if they test the score
  ScanScore* score;                      // the plan's first, if it has any
  VisibleDocs* visible;                  // for groups, and expressions if it decides the rows
  bool decides_rows;                     // as in SearchPlan
  DeadSegments& dead;
  TableRows& rows;
  float least_score;  // of a hit that the query can use
  SearchCounters& counters;

  // Only the first so many hits of each group matter, unless that is 0.
  std::span<const FieldId> group_fields;
  uint64_t rows_per_group;
};

}  // namespace winnow

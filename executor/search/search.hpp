// One run of a search scan: what its passes over the index read, and what they count.
#pragma once

#include <span>

#include "am/visibility/dead_segments.hpp"
#include "am/visibility/visible_docs.hpp"
#include "executor/search/key_expression.hpp"
#include "executor/search/known_matches.hpp"
#include "executor/search/scan_score.hpp"
#include "executor/search/table_rows.hpp"

namespace winnow {

struct SearchCounters {
  uint64_t segments_searched = 0;
  uint64_t segments_skipped = 0;
  uint64_t segments_known = 0;
  uint64_t batches = 0;
  uint64_t full_sorts = 0;
};

struct Search {
  // If so, the segment's matches have been found already, and are all visible.
  bool knows(uint32_t segment) const { return known != nullptr && known->covers(segment); }

  // Null where it is clear that there are none.
  DocSetPtr matches(uint32_t segment) const {
    return knows(segment) ? known->docs(segment) : matching_docs(segments[segment], filter);
  }

  std::span<const Segment> segments;
  const Filter& filter;
  const KnownMatches* known;  // may be null
  const Ordering& ordering;
  std::span<KeyExpression> expressions;  // one for each key of that kind
  ScanScore* score;                      // the plan's first, if it has any
  VisibleDocs* visible;                  // if there are expressions
  DeadSegments& dead;
  TableRows& rows;
  TopKAlgorithm algorithm;
  float least_score;  // of a hit that the query can use
  SearchCounters& counters;
};

}  // namespace winnow

// Counts what BM25 needs to know of a segment's docs: of all, as stored, or of some of them.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "am/segment/segment.hpp"
#include "text/search/statistics.hpp"

namespace winnow {

// Sums over the segments of one Text field.
struct WordCounts {
  std::span<const std::string_view> terms;
  std::vector<uint64_t> docs;             // for each of those
  std::optional<FieldStatistics> totals;  // only if they are wanted
};

// Deleted docs count too.
void add_word_counts(const Segment& segment, FieldId field, WordCounts& counts);

struct CountedDocs {
  std::function<DocSetPtr()> candidates;
  std::function<void(Window&)> narrow;  // clears those that do not count after all
};

// The segment has each doc's length only as rounded, so the total is of those.
void add_word_counts(const Segment& segment, FieldId field, const CountedDocs& counted,
                     WordCounts& counts);

}  // namespace winnow

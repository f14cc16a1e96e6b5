// Keeps the visible matches on their way to another collector. A results page counts them once, and
// the search scan that yields its rows then tests no condition and asks the table about no doc: it
// only has to order them, and prunes as it otherwise would.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

#include "am/segment/filter.hpp"
#include "am/visibility/visible_docs.hpp"
#include "text/search/collector.hpp"

namespace winnow {

class MatchCache final : public Collector {
 public:
  // `filter` is exact, and must last for as long as this is read. Each segment of `docs` must be
  // walked whole before that, one at a time.
  MatchCache(Collector& next, const Filter& filter, std::shared_ptr<VisibleDocs> docs,
             size_t max_bytes);
  ~MatchCache() override;

  Needs needs() const override { return std::max(next_->needs(), Needs::StoredCountOrDocs); }
  std::unique_ptr<SegmentCollector> open(uint32_t segment, uint64_t expected) override;

  const Filter& filter() const { return *filter_; }
  VisibleDocs& visible() const { return *docs_; }

  // Whether it has all of the segment's matches. If not, the reader finds them itself.
  bool covers(size_t segment) const { return segments_[segment].has_value(); }
  size_t segments_covered() const;

  // Of a segment that it covers. Null if there are none.
  DocSetPtr docs(size_t segment) const;

 private:
  class Recorder;
  struct Extent {
    size_t first = 0;
    size_t size = 0;
  };

  Collector* next_;
  const Filter* filter_;
  std::shared_ptr<VisibleDocs> docs_;
  size_t max_windows_;
  std::vector<Window> windows_;
  std::vector<std::optional<Extent>> segments_;
};

}  // namespace winnow

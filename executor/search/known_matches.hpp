// The visible matches that the totals of a results page have found, kept for the search scan that
// yields its rows. That scan then tests no condition and asks the table about no doc: it only has
// to order them, and prunes as it otherwise would.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "am/segment/filter.hpp"
#include "am/visibility/visible_docs.hpp"

namespace winnow {

class KnownMatches {
 public:
  // `filter` is exact. It and `docs` must last for as long as this is read.
  KnownMatches(const Filter& filter, std::shared_ptr<VisibleDocs> docs, size_t max_bytes);
  KnownMatches(const KnownMatches&) = delete;
  KnownMatches& operator=(const KnownMatches&) = delete;
  ~KnownMatches();

  // A walk opens a segment, then adds its windows of visible matches, in order. It gives up
  // on a segment whose windows do not fit.
  void open(size_t segment);
  void add(const Window& window);

  const Filter& filter() const { return *filter_; }
  VisibleDocs& visible() const { return *docs_; }

  // Whether it has all of the segment's matches. If not, the reader finds them itself.
  bool covers(size_t segment) const { return segments_[segment].has_value(); }
  size_t segments_covered() const;

  // Of a segment that it covers. Null if there are none.
  DocSetPtr docs(size_t segment) const;

 private:
  struct Extent {
    size_t first;
    size_t size;
  };

  const Filter* filter_;
  std::shared_ptr<VisibleDocs> docs_;
  size_t max_windows_;
  std::vector<Window> windows_;
  std::vector<std::optional<Extent>> segments_;
  size_t open_ = 0;
};

}  // namespace winnow

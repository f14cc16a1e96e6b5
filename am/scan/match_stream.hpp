// The TIDs of the rows that pass a filter, a window at a time.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "am/index/visibility.hpp"
#include "am/segment/filter.hpp"

extern "C" {
#include "storage/itemptr.h"
}

namespace winnow {

// Its memory does not depend on the number of matches. What it is given must outlive it.
class MatchStream {
 public:
  // With `visible`, which `index` must belong to, it leaves out the rows that are not.
  MatchStream(const IndexSnapshot& index, const Filter& filter, VisibleDocs* visible)
      : segments_(index.segments()), filter_(filter), visible_(visible) {}

  // In TID order within each segment. Empty at the end, and valid until the next call.
  std::span<ItemPointerData> next_batch();

 private:
  bool open_next_segment();
  void read_window();

  std::span<const Segment> segments_;
  const Filter& filter_;
  VisibleDocs* visible_;

  size_t next_segment_ = 0;
  DocSetPtr docs_;
  std::optional<PageDirectory> directory_;
  DocId doc_count_ = 0;
  DocId next_doc_ = kNoDoc;
  std::vector<ItemPointerData> batch_;
};

}  // namespace winnow

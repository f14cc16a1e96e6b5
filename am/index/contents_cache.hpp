// What a backend remembers of each index between statements, so that opening one reads one page.
#pragma once

#include <memory>
#include <vector>

#include "am/index/reuse.hpp"
#include "am/index/snapshot.hpp"
#include "am/values/index_columns.hpp"

namespace winnow {

struct LoadedSegment {
  SegmentEntry entry;
  std::shared_ptr<const SegmentTop> top;
  std::shared_ptr<const DocBitmap> deleted;
  std::shared_ptr<VisibilitySlot> visibility;
};

// A stretch of the pending list, indexed in memory.
struct PendingSegment {
  uint64_t start;  // its position in the stream
  MemoryFile file;
  std::shared_ptr<const SegmentTop> top;
};

// An index as of one state of its metapage. Only its visibility slots change, and it holds no
// server resource.
struct IndexContents {
  Metapage meta;
  std::shared_ptr<const IndexColumns> columns;
  std::vector<std::shared_ptr<const LoadedSegment>> segments;
  std::vector<std::shared_ptr<PendingSegment>> pending;  // oldest and largest first
};

struct GuardedContents {
  std::shared_ptr<const IndexContents> contents;
  ReaderGuard guard;
};

// Loads only what has changed since this backend's last call.
GuardedContents current_contents(Relation index);

// Makes the next call read everything again.
void forget_contents(Relation index);

}  // namespace winnow

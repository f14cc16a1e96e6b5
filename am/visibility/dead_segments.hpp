// Finds the segments whose rows are all dead, while an old snapshot keeps VACUUM from removing
// them.
#pragma once

#include "am/index/snapshot.hpp"
#include "am/visibility/saved_snapshot.hpp"

namespace winnow {

// It serves one scan, and leaves what it learns to later ones. `segment` is a position in `docs`.
class DeadSegments {
 public:
  DeadSegments(Relation table, Snapshot snapshot, const IndexSnapshot& docs)
      : snapshot_(table, snapshot), docs_(&docs) {}

  LazySnapshot& saved_snapshot() { return snapshot_; }

  // Whether the snapshot is known to see none of its docs.
  bool contains(size_t segment);

  // Call this when dead docs have cost the scan some work. It checks a few more of the segment's
  // pages, from the first on, and gives up at a row that is not dead.
  void note_miss(size_t segment);

 private:
  LazySnapshot snapshot_;
  const IndexSnapshot* docs_;
  uint64_t misses_ = 0;
  size_t given_up_ = SIZE_MAX;
};

}  // namespace winnow

// A fixed set of an index's docs, which later inserts, merges and vacuums do not change.
#pragma once

#include <memory>
#include <span>

#include "am/pg/boundary.hpp"
#include "am/segment/segment.hpp"

extern "C" {
#include "utils/relcache.h"
#include "utils/snapshot.h"
}

namespace winnow {

struct IndexContents;
class SegmentVisibility;

// Where am/visibility keeps what it learns of a segment, for as long as the backend caches that.
using VisibilitySlot = std::shared_ptr<SegmentVisibility>;

// Make it after the MVCC snapshot whose rows it must hold, and keep that snapshot and the open
// index for as long as it lives: the snapshot's xmin is what keeps its pages from being reused.
//
// It holds buffer pins, which its destructor releases, so on a normal end destroy it under the
// resource owner that used it (in EndCustomScan, say, not with a memory context). Whatever its
// segments handed out goes first.
class IndexSnapshot {
 public:
  // `rows` is that MVCC snapshot. It may be null if the segments are read only for their counts.
  //
  // On a standby, making it and reading it may throw BlockReused: see StandbyRetries. Segments of
  // up to `pages_to_copy` pages are safe from that once it is made, being read from temporary
  // files. With `earlier`, from keep(), it has the docs of that snapshot, unless the index has
  // been rebuilt since.
  IndexSnapshot(Relation index, Snapshot rows, uint32_t pages_to_copy = 0,
                std::shared_ptr<const IndexContents> earlier = nullptr);
  IndexSnapshot(IndexSnapshot&&) noexcept;
  IndexSnapshot& operator=(IndexSnapshot&&) noexcept;
  ~IndexSnapshot();

  // None is empty and no live TID is in two, but their TID ranges may overlap. The rows of the
  // pending list are here too, as small segments. Moving the snapshot does not move them.
  std::span<const Segment> segments() const;
  const Schema& schema() const;

  // The table's pages that a segment's docs lie on, first and last.
  std::pair<uint32_t, uint32_t> table_pages(size_t segment) const;

  // Null for the pending list.
  VisibilitySlot* visibility_slot(size_t segment) const;

  // Whether VACUUM has deleted docs since the snapshot was made. Reads the metapage.
  bool saw_deletions() const;

  // Unpins the pages that are kept only in case they are read again. An owner that cannot destroy
  // the snapshot in time calls this whenever it holds nothing that a segment handed out.
  void release_idle_pages();

  // Keeps its segments readable until the transaction ends. The result holds no server resource.
  std::shared_ptr<const IndexContents> keep();
  std::shared_ptr<const IndexContents> contents() const;  // the same, but not kept readable
  bool has(const IndexContents& contents) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace winnow

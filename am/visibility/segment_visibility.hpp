// What a backend has learnt from the table about a segment's docs, kept between statements.
#pragma once

#include <memory>
#include <vector>

#include "am/index/snapshot.hpp"
#include "am/visibility/saved_snapshot.hpp"
#include "am/visibility/window_visibility.hpp"

namespace winnow {

class SegmentVisibility {
 public:
  // Null for the pending list.
  static SegmentVisibility* of(const IndexSnapshot& docs, size_t segment) {
    VisibilitySlot* const slot = docs.visibility_slot(segment);
    if (slot == nullptr) return nullptr;
    if (!*slot) *slot = std::make_shared<SegmentVisibility>(docs.segments()[segment].doc_count());
    return slot->get();
  }

  explicit SegmentVisibility(DocId doc_count);
  SegmentVisibility(const SegmentVisibility&) = delete;
  SegmentVisibility& operator=(const SegmentVisibility&) = delete;
  ~SegmentVisibility();

  // Forgets everything unless it holds for that snapshot too. Scans with different snapshots may
  // take turns, so call this before each use of what follows. False if `snapshot` is null.
  bool adopt(const std::shared_ptr<const SavedSnapshot>& snapshot) {
    if (snapshot == nullptr) return false;
    if (snapshot != snapshot_) change_snapshot(snapshot);
    return true;
  }
  void clear();

  // Moves whenever the rows that the adopted snapshot sees may have changed.
  uint64_t generation() const { return generation_; }

  // Null if nothing is known.
  WindowVisibility* find(DocId start) const {
    return windows_.empty() ? nullptr : windows_[start / kWindowDocs].cache.get();
  }

  // Notes that so many docs of an uncached window have to be looked up, and starts to cache
  // it if that would pay by now.
  WindowVisibility* note_lookups(DocId start, uint32_t count, PageDirectory& directory);

  // All docs before this one are dead.
  DocId dead_prefix() const { return dead_prefix_; }
  bool all_dead() const { return dead_prefix_ == doc_count_; }
  void set_dead_prefix(DocId end) { dead_prefix_ = end; }

  // Empties the backend's whole cache, if that has been full for long.
  static void clear_all_if_stale();

 private:
  struct Slot {
    std::unique_ptr<WindowVisibility> cache;
    uint32_t lookups = 0;
  };

  void change_snapshot(const std::shared_ptr<const SavedSnapshot>& snapshot);

  DocId doc_count_;
  DocId dead_prefix_ = 0;
  uint64_t generation_ = 0;
  std::shared_ptr<const SavedSnapshot> snapshot_;
  std::vector<Slot> windows_;
};

void register_visibility_cache();

}  // namespace winnow

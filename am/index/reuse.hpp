// Gives blocks back to the space map: those that merges retired, and those that a failure leaked.
#pragma once

#include "am/index/segment_list.hpp"

namespace winnow {

// Keeps the segments that are current when it is made from being reused, by a pin on the metapage.
class ReaderGuard {
 public:
  ReaderGuard(Relation index, PinnedBlock metapage)
      : index_(index), metapage_(std::move(metapage)) {}

  // For a reader that may not be destroyed in time: a lock, unlike a pin, may be left to the
  // commit.
  void hold_until_transaction_ends();

 private:
  Relation index_;
  PinnedBlock metapage_;
};

// Frees the retired blocks that no reader can need, and returns how many others are left.
uint64_t free_retired_blocks(const SealLock& lock);

// Whether a standby has reported a snapshot that may date from before the last publication.
bool standby_is_behind(Relation index);

// Blocks that are being written look leaked, so this needs both locks.
SpaceAudit audit_space(const MergeLock& lock, Leaks leaks);

}  // namespace winnow

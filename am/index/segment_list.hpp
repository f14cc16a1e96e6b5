// The list of an index's segments and retired pages. It is never changed in place: a new one is
// written, and published by pointing the metapage at it.
#pragma once

#include <functional>
#include <vector>

#include "am/index/locks.hpp"
#include "am/segment/segment.hpp"
#include "am/segment/summary.hpp"
#include "am/storage/page_pool.hpp"
#include "am/storage/spare_bytes.hpp"

namespace winnow {

struct SegmentEntry {
  Owner id() const { return file.owner(); }
  DocId live_count() const { return summary.doc_count - deleted_count; }

  StoredFile file;
  SegmentSummary summary;
  StoredFile deleted_file;      // may be none
  DocId deleted_count = 0;      // in that file and in place
  SpareRange deleted_in_place;  // of `file`: the docs that were deleted since, on a full disk
};

// Blocks that a reader of an older list may still need.
struct RetiredBlocks {
  // No transaction from this id on can see that list. Zero until the new one is published.
  uint64_t xid = 0;
  std::vector<Extent> extents;
};

struct SegmentList {
  static SegmentList read(Relation index, const LockedMetapage& meta);
  static SegmentList read_unpublished(Relation index, const FileAddress& address);
  FileAddress write(Relation index) const;

  // Throws if there is no such segment.
  std::vector<SegmentEntry>::iterator find(Owner id);

  // Retires those of its files that `entry` does not have.
  void replace(Owner id, SegmentEntry entry);

  void retire(const StoredFile& file);
  void retire(const SegmentEntry& segment);

  uint64_t retired_block_count() const;
  std::vector<Extent> all_extents() const;

  std::vector<SegmentEntry> segments;  // oldest first
  std::vector<RetiredBlocks> retired;
};

// Deleted ones included.
uint64_t doc_count(std::span<const SegmentEntry> segments);

SegmentList read_segment_list(Relation index);

// Makes `list` current, in one WAL record with whatever `also` changes. It needs no disk space.
void publish(const SealLock& lock, const SegmentList& list,
             const std::function<void(Metapage&)>& also = {});

std::shared_ptr<const SegmentTop> read_top(PageSource& pages, const SegmentSummary& summary,
                                           const Schema& schema);

// A segment as maintenance reads it, past the backend's cache. Hold the merge lock meanwhile.
class OpenSegment {
 public:
  OpenSegment(Relation index, SegmentEntry entry, const Schema& schema);

  const Segment& segment() const { return segment_; }

 private:
  SegmentEntry entry_;
  PagePool pool_;
  FileReader reader_;
  Segment segment_;
};

}  // namespace winnow

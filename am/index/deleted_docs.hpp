// Stores a segment's deleted docs: as a file, or on a full disk in the segment's spare bytes.
#pragma once

#include "am/index/segment_list.hpp"

namespace winnow {

// Null if there are none. The caller holds the merge lock.
std::shared_ptr<const DocBitmap> read_deleted_docs(Relation index, const SegmentEntry& entry);

// Without that lock. Also null if those in the spare bytes have been overwritten, which is damage
// unless the deletion counter has moved since the entry was read.
std::shared_ptr<const DocBitmap> try_read_deleted_docs(Relation index, const SegmentEntry& entry);

// These return the entry with `deleted`, which includes its present deleted docs. The caller holds
// the merge lock, publishes the entry, and retires the old file if there is a new one.
SegmentEntry with_deleted_file(Relation index, SegmentEntry entry, const DocBitmap& deleted);
SegmentEntry with_deleted_docs(Relation index, const SegmentEntry& entry, const DocBitmap& deleted);

// Finishes a segment's file, with enough spare bytes for any number of VACUUMs on a full disk.
SegmentEntry finish_segment(FileWriter& writer, const SegmentSummary& summary);

}  // namespace winnow

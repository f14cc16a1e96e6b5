#include "am/index/shrink.hpp"

#include <algorithm>

#include "am/index/pending_list.hpp"
#include "am/index/reuse.hpp"
#include "am/storage/pause_point.hpp"

extern "C" {
#include "access/table.h"
#include "catalog/storage.h"
#include "utils/guc.h"
#include "utils/rel.h"
}

namespace winnow {
namespace {

// Less than this is not worth a lock. It also covers the pending list.
constexpr uint64_t kLeastGain = 128;

// The smallest hole that FileWriter is sure to use.
constexpr uint32_t kUsefulHole = 64;

constexpr int kNapsForReaders = 20;

uint64_t live_pages(const SegmentList& list) {
  uint64_t pages = 0;
  for (const SegmentEntry& entry : list.segments) {
    pages += entry.file.page_count() + entry.deleted_file.page_count();
  }
  return pages;
}

BlockNumber end_of(std::span<const Extent> extents) {
  BlockNumber end = 0;
  for (const Extent extent : extents) end = std::max(end, extent.first + extent.count);
  return end;
}

BlockNumber end_of(const SegmentEntry& entry) {
  return std::max(end_of(entry.file.extents()), end_of(entry.deleted_file.extents()));
}

// The list is not empty.
const SegmentEntry& last_in_file(const SegmentList& list) {
  return *std::max_element(list.segments.begin(), list.segments.end(),
                           [](const auto& a, const auto& b) { return end_of(a) < end_of(b); });
}

// Whether the holes before a file's last block would take a copy of it.
bool fits_lower(const SegmentList& list, const StoredFile& file) {
  std::vector<Extent> used = list.all_extents();
  std::sort(used.begin(), used.end(), [](Extent a, Extent b) { return a.first < b.first; });
  const BlockNumber end = end_of(file.extents());
  const uint32_t least = std::min(kUsefulHole, file.page_count() / 16);
  uint64_t room = 0;
  BlockNumber from = 0;
  for (const Extent extent : used) {
    if (extent.first >= end) break;
    if (extent.first - from >= least) room += extent.first - from;
    from = extent.first + extent.count;
  }
  return room >= file.page_count();
}

// The copy has a new owner, so that a reader on a standby can still tell when a page has moved.
StoredFile copy_of(Relation index, const StoredFile& file, const MergePacer& pace) {
  FileWriter writer(index, file.page_count(), pace);
  std::array<uint8_t, kPageBytes> payload;
  for (uint32_t number = 0; number < file.page_count(); ++number) {
    copy_payload(index, file.block_of(PageNo{number}), file.owner(), payload.data());
    writer.write(writer.allocate(), payload);
  }
  StoredFile copy = writer.finish();
  if (copy.checksum() != file.checksum()) raise_corrupted(index, "A file fails its checksum.");
  return copy;
}

// Moves the file that lies last, and returns whether that was possible and worth while.
bool move_last_file(Relation index, const MergePacer& pace) {
  const SegmentList list = read_segment_list(index);
  if (list.segments.empty()) return false;
  const SegmentEntry& last = last_in_file(list);
  const auto member = end_of(last.file.extents()) == end_of(last) ? &SegmentEntry::file
                                                                  : &SegmentEntry::deleted_file;
  if (end_of(last) <= live_pages(list) * 9 / 8 + kLeastGain || !fits_lower(list, last.*member)) {
    return false;
  }
  const StoredFile copy = copy_of(index, last.*member, pace);
  pause_point("shrink: copy written");
  if (end_of(copy.extents()) >= end_of(last)) {
    free_blocks(index, copy.extents());
    return false;
  }
  const SealLock lock(index);
  SegmentList current = read_segment_list(index);
  current.retire(std::exchange((*current.find(last.id())).*member, copy));
  publish(lock, current);
  return true;
}

// Nobody has the index open, and replay takes the same lock before it gets here.
void free_all_retired_blocks(const SealLock& lock) {
  SegmentList list = read_segment_list(lock.index());
  const std::vector<RetiredBlocks> retired = std::exchange(list.retired, {});
  publish(lock, list);
  for (const RetiredBlocks& blocks : retired) free_blocks(lock.index(), blocks.extents);
}

// The list is empty. It goes on at the start of a page, in blocks that it has yet to allocate.
void drop_blocks(PendingListAddress& pending) {
  const uint64_t start = (pending.tail + kPageBytes - 1) / kPageBytes * kPageBytes;
  pending = {.head = start, .tail = start};
}

// From 18 there is a setting as well as the table's option.
bool table_may_be_truncated(Relation index) {
  const char* const setting = GetConfigOption("vacuum_truncate", true, false);
  Relation table = table_open(index->rd_index->indrelid, AccessShareLock);
  const auto* options = reinterpret_cast<const StdRdOptions*>(table->rd_options);
  const bool allowed = options == nullptr || options->vacuum_truncate;
  table_close(table, AccessShareLock);
  return allowed && (setting == nullptr || strcmp(setting, "off") != 0);
}

}  // namespace

bool should_shrink(Relation index) {
  return block_count(index) > live_pages(read_segment_list(index)) * 3 / 2 + kLeastGain &&
         pg_call([&] { return table_may_be_truncated(index); });
}

void move_segments_down(const MergeLock& lock, const MergePacer& pace) {
  // Seals may keep adding files at the end.
  for (size_t moves = 4 * read_segment_list(lock.index()).segments.size(); moves > 0; --moves) {
    for (int naps = 0; naps < kNapsForReaders && free_retired_blocks(SealLock(lock.index())) != 0;
         ++naps) {
      nap();
    }
    if (!move_last_file(lock.index(), pace)) return;
  }
}

bool has_free_end(Relation index) {
  const SegmentList list = read_segment_list(index);
  const uint64_t end = list.segments.empty() ? 0 : end_of(last_in_file(list));
  return block_count(index) > end * 9 / 8 + kLeastGain;
}

void truncate_index(Relation index) {
  const MergeLock merge_lock(index);
  {
    const SealLock lock(index);
    free_all_retired_blocks(lock);
    seal_pending_list(lock);
    publish(lock, read_segment_list(index), [](Metapage& meta) { drop_blocks(meta.pending); });
  }
  audit_space(merge_lock, Leaks::Free);  // which frees the pending list's blocks

  constexpr BlockNumber kFixedBlocks = 2;
  const BlockNumber end =
      std::max({kFixedBlocks, end_of(read_segment_list(index).all_extents()),
                end_of(StoredFile(read_metapage(index).segment_list).extents())});
  pause_point("shrink: end free");
  if (end < block_count(index)) pg_call([&] { RelationTruncate(index, end); });
  pause_point("shrink: truncated");
}

}  // namespace winnow

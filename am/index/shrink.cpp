#include "am/index/shrink.hpp"

#include <algorithm>
#include <optional>

#include "am/index/deleted_docs.hpp"
#include "am/index/pending_list.hpp"
#include "am/index/reuse.hpp"
#include "am/storage/pause_point.hpp"
#include "columnar/interrupts.hpp"

extern "C" {
#include "access/table.h"
#include "access/xlog.h"
#include "catalog/storage.h"
#include "replication/slot.h"
#include "replication/walsender.h"
#include "replication/walsender_private.h"
#include "storage/lmgr.h"
#include "utils/guc.h"
#include "utils/rel.h"
}

namespace winnow {
namespace {

// Less than this is not worth a lock. It also covers the pending list.
constexpr uint64_t kLeastGain = 128;

// Even the largest file is spread over holes of this size.
constexpr uint32_t kUsefulHole = 64;

// The pages of the last move are usually free a moment later, and the next file may fit there.
constexpr int kStepsForReaders = 20;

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

// Allocates room for a copy of the file before its last block: all that it needs, or none.
std::vector<Extent> reserve_lower(Relation index, const StoredFile& file) {
  const BlockNumber end = end_of(file.extents());
  const uint32_t least = std::clamp(file.page_count() / 16, 1U, kUsefulHole);
  std::vector<Extent> room;
  for (uint32_t left = file.page_count(); left > 0; left -= room.back().count) {
    room.push_back(allocate_blocks(index, std::min(least, left), left));
    if (room.back().first >= end) {
      free_blocks(index, room);
      return {};
    }
  }
  return room;
}

void copy_pages(Relation index, const StoredFile& from, const StoredFile& to,
                const MergePacer& pace) {
  verify_checksum(index, from, pace);
  std::array<uint8_t, kPageBytes> payload;
  for (uint32_t number = 0; number < from.page_count(); ++number) {
    check_interrupts();
    const size_t size = from.copy_page(index, PageNo{number}, payload.data());
    write_block(index, to.block_of(PageNo{number}), to.owner(), Bytes(payload).first(size));
    pace();
  }
}

// Moves the file that lies last, and returns whether that was possible and worth while.
bool move_last_file(const MergeLock& merge_lock, const MergePacer& pace) {
  Relation index = merge_lock.index();
  merge_backlog(merge_lock, pace);
  const SegmentList list = read_segment_list(index);
  if (list.segments.empty()) return false;
  const SegmentEntry& last = last_in_file(list);
  const auto member = end_of(last.file.extents()) == end_of(last) ? &SegmentEntry::file
                                                                  : &SegmentEntry::deleted_file;
  if (end_of(last) <= live_pages(list) * 9 / 8 + kLeastGain) return false;
  const std::vector<Extent> room = reserve_lower(index, last.*member);
  if (room.empty()) return false;
  // The copy has a new owner, so that a reader on a standby can still tell when a page has moved.
  const StoredFile copy(new_owner(index), (last.*member).checksum(), room);
  pause_point("shrink: room reserved");
  NestedMerges nested(merge_lock, list, last.summary.doc_count, pace);
  copy_pages(index, last.*member, copy, std::ref(nested));
  SegmentEntry moved = last;
  moved.*member = copy;
  if (member == &SegmentEntry::file && !last.deleted_in_place.empty()) {  // those are not copied
    moved = with_deleted_file(index, moved, *read_deleted_docs(index, last));
  }
  pause_point("shrink: copy written");
  const SealLock lock(index);
  SegmentList current = read_segment_list(index);
  current.replace(last.id(), std::move(moved));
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

// From 18 the option may be left unset. A template, so that it can ask for the member.
template <class Options>
std::optional<bool> truncate_option(const Options* options) {
  if (options == nullptr) return std::nullopt;
  if constexpr (requires { options->vacuum_truncate_set; }) {
    if (!options->vacuum_truncate_set) return std::nullopt;
  }
  return options->vacuum_truncate;
}

// Nothing if the table is locked exclusively, or about to be, which stops its queries anyway.
std::optional<bool> table_truncate_option(Relation index) {
  if (!ConditionalLockRelationOid(index->rd_index->indrelid, AccessShareLock)) return std::nullopt;
  Relation table = table_open(index->rd_index->indrelid, NoLock);
  const auto option = truncate_option(reinterpret_cast<const StdRdOptions*>(table->rd_options));
  table_close(table, AccessShareLock);
  return option;
}

// From 18 there is a setting, which the table's option overrides.
bool table_may_be_truncated(Relation index) {
  const char* const setting = GetConfigOption("vacuum_truncate", true, false);
  const bool by_default = setting == nullptr || strcmp(setting, "off") != 0;
  return table_truncate_option(index).value_or(by_default);
}

}  // namespace

bool is_worth_shrinking(Relation index) {
  return block_count(index) > live_pages(read_segment_list(index)) * 3 / 2 + kLeastGain;
}

bool may_be_truncated(Relation index) {
  return pg_call([&] { return table_may_be_truncated(index); });
}

// Either may come or go at any moment, so a lock would not make the answer more exact.
bool may_have_standby(Relation index) {
  if (!RelationNeedsWAL(index)) return false;
  for (int i = 0; i < max_wal_senders; ++i) {
    if (WalSndCtl->walsnds[i].pid != 0) return true;
  }
  for (int i = 0; i < max_replication_slots; ++i) {
    const ReplicationSlot* slot = &ReplicationSlotCtl->replication_slots[i];
    if (slot->in_use && SlotIsPhysical(slot)) return true;
  }
  return XLogArchivingActive();
}

bool shrinking_is_off(Relation index) {
  return pg_call([&] { return !table_truncate_option(index).value_or(true); });
}

FileMover::Step FileMover::step(const MergeLock& lock, const MergePacer& pace) {
  Relation index = lock.index();
  if (!std::exchange(started_, true)) {
    audit_space(lock, Leaks::Free);  // an earlier worker may have left in the middle of a move
    moves_left_ = 4 * read_segment_list(index).segments.size();
  }
  const bool has_retired = free_retired_blocks(SealLock(index)) != 0;
  if (has_retired && ++steps_waited_ <= kStepsForReaders) return Step::Waiting;

  // A try that fails is logged too, so it is not repeated until something has changed.
  const Owner list = read_metapage(index).segment_list.owner;
  if (moves_left_ > 0 && std::exchange(tried_list_, list) != list && move_last_file(lock, pace)) {
    --moves_left_;
    steps_waited_ = 0;
    return Step::Moved;
  }
  return has_retired ? Step::Waiting : Step::Finished;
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

void shrink_temporary_index(Relation index) {
  FileMover mover;
  auto step = FileMover::Step::Moved;
  while (step == FileMover::Step::Moved) step = mover.step(MergeLock(index), [] {});
  // Frozen statistics read retired pages without keeping the index open.
  if (step == FileMover::Step::Finished && index->rd_refcnt == 1 && has_free_end(index)) {
    truncate_index(index);
  }
}

}  // namespace winnow

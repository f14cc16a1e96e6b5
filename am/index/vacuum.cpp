#include "am/index/vacuum.hpp"

#include "am/index/deleted_docs.hpp"
#include "am/index/merge.hpp"
#include "am/index/merge_worker.hpp"
#include "am/index/pending_list.hpp"
#include "am/index/reuse.hpp"
#include "am/pg/recoverable_error.hpp"
#include "am/pg/versions.hpp"
#include "am/storage/pause_point.hpp"
#include "am/values/index_columns.hpp"

extern "C" {
#include "commands/vacuum.h"
#include "miscadmin.h"
}

namespace winnow {
namespace {

// Offering this many TIDs takes about as long as merging a page.
constexpr DocId kDocsPerStep = 512;

struct DeadRows {
  bool contains(Tid tid) const {
    return pg_call([&] {
      ItemPointerData pointer;
      ItemPointerSet(&pointer, tid.block(), tid.offset());
      return callback(&pointer, argument);
    });
  }

  IndexBulkDeleteCallback callback;
  void* argument;
};

void delay() {
  pg_call([] { WINNOW_VACUUM_DELAY_POINT(); });
}

// For work that VACUUM can do without. Returns false if the disk had no room for it.
template <class Work>
bool if_there_is_room(Relation index, Work work) {
  if (!catch_recoverable<DiskFull>(work)) return true;
  pg_call([&] {
    ereport(LOG, errcode(ERRCODE_DISK_FULL),
            errmsg("no disk space to seal or merge winnow index \"%s\"",
                   RelationGetRelationName(index)));
  });
  return false;
}

// Returns the changed entry. If no doc is left, only its count has changed.
//
// Offers every live TID, since CREATE INDEX CONCURRENTLY learns from this what the index has.
std::optional<SegmentEntry> find_dead_docs(Relation index, const SegmentEntry& entry,
                                           const DeadRows& dead, NestedMerges& pace) {
  const OpenSegment open(index, entry, IndexColumns::of(index)->schema);
  const DocBitmap* before = open.segment().deleted();
  DocBitmap deleted = before != nullptr ? *before : DocBitmap();
  open.segment().directory().for_each([&](DocId doc, Tid tid) {
    if (doc % kDocsPerStep == 0) pace();
    if ((before == nullptr || !before->contains(doc)) && dead.contains(tid)) deleted.add(doc);
  });
  const DocId count = deleted.cardinality();
  if (count == entry.deleted_count) return std::nullopt;
  if (count < entry.summary.doc_count) return with_deleted_docs(index, entry, deleted);
  SegmentEntry emptied = entry;
  emptied.deleted_count = count;
  return emptied;
}

void publish_deletions(const SealLock& lock, std::span<const SegmentEntry> changed) {
  SegmentList list = read_segment_list(lock.index());
  for (const SegmentEntry& entry : changed) {
    if (entry.live_count() != 0) {
      list.replace(entry.id(), entry);
    } else {
      list.retire(entry);
      list.segments.erase(list.find(entry.id()));
    }
  }
  publish(lock, list, [](Metapage& meta) { ++meta.deletion_counter; });
}

// Returns how many docs it deleted.
uint64_t delete_docs(Relation index, const DeadRows& dead) {
  // A merge beside this would copy docs that are about to be deleted, and so bring them back.
  const MergeLock lock(index);
  if_there_is_room(index, [&] { merge_backlog(lock, delay); });
  uint64_t count = 0;
  SegmentList list;
  {
    // Each dead row is then deleted or in `list`. Later seals hold only rows that are not dead.
    const SealLock seal_lock(index);
    if (!if_there_is_room(index, [&] { seal_pending_list(seal_lock); })) {
      count = delete_pending_rows(seal_lock, [&](Tid tid) { return dead.contains(tid); });
    }
    list = read_segment_list(index);
  }
  pause_point("vacuum: list read");

  NestedMerges pace(lock, list, doc_count(list.segments), delay);
  std::vector<SegmentEntry> deletions;
  for (const SegmentEntry& entry : list.segments) {
    if (auto deletion = find_dead_docs(index, entry, dead, pace)) {
      count += deletion->deleted_count - entry.deleted_count;
      deletions.push_back(std::move(*deletion));
    }
  }
  pause_point("vacuum: deletions written");
  if (!deletions.empty()) publish_deletions(SealLock(index), deletions);
  return count;
}

void report_contents(Relation index, IndexBulkDeleteResult& stats) {
  const SegmentList list = read_segment_list(index);
  stats.num_pages = block_count(index);
  stats.num_index_tuples = 0;
  for (const SegmentEntry& entry : list.segments) stats.num_index_tuples += entry.live_count();
  stats.pages_deleted = static_cast<BlockNumber>(list.retired_block_count());
}

// As GIN does. A small table may never be vacuumed, and every connection would index all its rows.
void seal_after_analyze(Relation index) {
  if_there_is_room(index, [&] { seal_pending_list(SealLock(index)); });
  if (merge_need(index, MergeAppetite::Normal) != MergeNeed::None) request_background_merge(index);
}

// The rows of a few rolled back inserts must not make a primary that only inserts cut its file.
ShrinkCause shrink_cause(const IndexBulkDeleteResult& stats) {
  if (stats.tuples_removed == 0) return ShrinkCause::Inserts;
  return stats.tuples_removed < stats.num_index_tuples / 100 ? ShrinkCause::Maintenance
                                                             : ShrinkCause::Deletes;
}

IndexBulkDeleteResult* or_new(IndexBulkDeleteResult* stats) {
  return stats != nullptr ? stats : static_cast<IndexBulkDeleteResult*>(palloc0(sizeof *stats));
}

}  // namespace

IndexBulkDeleteResult* delete_dead_docs(IndexVacuumInfo* info, IndexBulkDeleteResult* stats,
                                        IndexBulkDeleteCallback is_dead, void* argument) {
  stats = or_new(stats);
  pg_entry([&] {
    stats->tuples_removed += static_cast<double>(delete_docs(info->index, {is_dead, argument}));
    report_contents(info->index, *stats);
  });
  return stats;
}

IndexBulkDeleteResult* finish_vacuum(IndexVacuumInfo* info, IndexBulkDeleteResult* stats) {
  if (info->analyze_only) {
    if (MyBackendType == B_AUTOVAC_WORKER) pg_entry([&] { seal_after_analyze(info->index); });
    return stats;
  }
  stats = or_new(stats);
  pg_entry([&] {
    const MergeLock lock(info->index);
    if_there_is_room(info->index, [&] { seal_pending_list(SealLock(info->index)); });
    if_there_is_room(info->index, [&] { run_due_merges(lock, MergeAppetite::Eager, delay); });
    const SpaceAudit space = audit_space(lock, Leaks::Free);
    report_contents(info->index, *stats);
    stats->pages_free = stats->num_pages - static_cast<BlockNumber>(space.used);
    stats->pages_deleted += stats->pages_free;
  });
  pg_entry([&] {
    if_there_is_room(info->index,
                     [&] { request_shrink_if_due(info->index, shrink_cause(*stats)); });
  });
  return stats;
}

}  // namespace winnow

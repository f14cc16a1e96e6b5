#include "am/index/vacuum.hpp"

#include "am/index/merge.hpp"
#include "am/index/merge_worker.hpp"
#include "am/index/pending_list.hpp"
#include "am/index/reuse.hpp"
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

// A segment's new set of deleted docs. There is no file if the set has them all.
struct Deletion {
  Owner segment;
  DocId count;
  StoredFile file;
};

void delay() {
  pg_call([] { WINNOW_VACUUM_DELAY_POINT(); });
}

// Offers every live TID, since CREATE INDEX CONCURRENTLY learns from this what the index has.
std::optional<Deletion> find_dead_docs(Relation index, const SegmentEntry& entry,
                                       const DeadRows& dead, Interludes& pace) {
  const OpenSegment open(index, entry, IndexColumns::of(index)->schema);
  const DocBitmap* before = open.segment().deleted();
  DocBitmap deleted = before != nullptr ? *before : DocBitmap();
  open.segment().directory().for_each([&](DocId doc, Tid tid) {
    if (doc % kDocsPerStep == 0) pace();
    if ((before == nullptr || !before->contains(doc)) && dead.contains(tid)) deleted.add(doc);
  });
  const DocId count = deleted.cardinality();
  if (count == entry.deleted_count) return std::nullopt;
  if (count == entry.summary.doc_count) return Deletion{entry.id(), count, {}};
  return Deletion{entry.id(), count, write_whole_file(index, deleted.serialize())};
}

void publish_deletions(const SealLock& lock, std::span<const Deletion> deletions) {
  SegmentList list = read_segment_list(lock.index());
  for (const Deletion& deletion : deletions) {
    const auto entry = list.find(deletion.segment);
    if (deletion.file) {
      list.retire(std::exchange(entry->deleted_file, deletion.file));
      entry->deleted_count = deletion.count;
    } else {
      list.retire(*entry);
      list.segments.erase(entry);
    }
  }
  publish(lock, list, [](Metapage& meta) { ++meta.deletion_counter; });
}

// Returns how many docs it deleted.
uint64_t delete_docs(Relation index, const DeadRows& dead) {
  // A merge beside this would copy docs that are about to be deleted, and so bring them back.
  const MergeLock lock(index);
  merge_backlog(lock, delay);
  // Every dead row is in a segment after this. Later seals hold only rows that VACUUM has not seen.
  seal_pending_list(SealLock(index));
  const SegmentList list = read_segment_list(index);
  pause_point("vacuum: list read");

  Interludes pace(lock, list, doc_count(list.segments), delay);
  std::vector<Deletion> deletions;
  uint64_t count = 0;
  for (const SegmentEntry& entry : list.segments) {
    if (auto deletion = find_dead_docs(index, entry, dead, pace)) {
      count += deletion->count - entry.deleted_count;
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
  seal_pending_list(SealLock(index));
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
    seal_pending_list(SealLock(info->index));
    run_due_merges(lock, MergeAppetite::Eager, delay);
    const SpaceAudit space = audit_space(lock, Leaks::Keep);
    report_contents(info->index, *stats);
    stats->pages_free = stats->num_pages - static_cast<BlockNumber>(space.used);
    stats->pages_deleted += stats->pages_free;
  });
  pg_entry([&] { request_shrink_if_due(info->index, shrink_cause(*stats)); });
  return stats;
}

}  // namespace winnow

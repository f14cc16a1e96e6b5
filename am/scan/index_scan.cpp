#include "am/scan/index_scan.hpp"

#include <array>

#include "am/index/standby_retries.hpp"
#include "am/pg/versions.hpp"
#include "am/scan/match_stream.hpp"
#include "am/scan/scan_keys.hpp"

extern "C" {
#include "access/htup_details.h"
#include "access/relscan.h"
#include "catalog/pg_type_d.h"
#include "pgstat.h"
#include "utils/memutils.h"
#include "utils/rel.h"
}

namespace winnow {
namespace {

class IndexScan {
 public:
  IndexScan(IndexScanDesc scan, MemoryContext memory) : scan_(scan), memory_(memory) {}

  static IndexScan& of(IndexScanDesc scan) { return *static_cast<IndexScan*>(scan->opaque); }

  MemoryContext memory() const { return memory_; }

  // Keeps the snapshot of the index, which has all the rows that an MVCC snapshot can see.
  void restart() {
    unread_ = {};
    last_ = Tid();
    if (is_mvcc()) {
      stream_.reset();
    } else {
      close();
    }
  }

  void close() {
    stream_.reset();
    visible_.reset();
    index_.reset();
  }

  bool next_tuple() {
    if (unread_.empty()) unread_ = next_batch();
    if (unread_.empty()) return false;
    scan_->xs_heaptid = unread_.front();
    unread_ = unread_.subspan(1);
    scan_->xs_recheck = needs_recheck();
    return true;
  }

  int64 fill(TIDBitmap* bitmap) {
    int64 total = 0;
    for (auto batch = next_batch(); !batch.empty(); batch = next_batch()) {
      const auto count = static_cast<int>(batch.size());
      pg_call([&] { tbm_add_tuples(bitmap, batch.data(), count, needs_recheck()); });
      total += count;
    }
    return total;
  }

 private:
  bool is_mvcc() const {
    return scan_->xs_snapshot != nullptr && scan_->xs_snapshot->snapshot_type == SNAPSHOT_MVCC;
  }

  // VACUUM does not wait for us, so a TID may belong to a newer row by the time it is fetched. Only
  // an MVCC snapshot is sure not to see that row.
  bool needs_recheck() const { return !keys_.exact || !is_mvcc(); }

  // Empty at the end. After a retry, which is only ever on a standby and so in TID order, it passes
  // over the TIDs that it has returned.
  std::span<ItemPointerData> next_batch() {
    std::span<const MatchStream::Match> matches;
    Tid returned;
    const auto read_on = [&] {
      if (!stream_) start();
      do {
        matches = stream_->next_batch();
      } while (!matches.empty() && matches.back().tid <= returned);
    };
    while (!retries_.attempt(read_on)) {
      close();
      returned = last_;
    }
    for (ItemPointer pointer = batch_.data(); const MatchStream::Match& match : matches) {
      ItemPointerSet(pointer, match.tid.block(), match.tid.offset());
      ++pointer;
    }
    if (!matches.empty()) last_ = matches.back().tid;
    return std::span(batch_).first(matches.size());
  }

  void start() {
    Relation index = scan_->indexRelation;
    pg_call([&] { WINNOW_COUNT_INDEX_SEARCH(scan_); });
    keys_ = filter_from_keys(index, {scan_->keyData, static_cast<size_t>(scan_->numberOfKeys)});

    if (!scan_->xs_want_itup) {
      if (!index_) index_.emplace(index, scan_->xs_snapshot, retries_.pages_to_copy());
    } else if (!visible_) {
      // No column can be returned, but a bare count(*) needs none and may get an index-only scan.
      // That trusts the visibility map, which may have been set since VACUUM removed a row we still
      // list.
      visible_.emplace(scan_->heapRelation, index, scan_->xs_snapshot, retries_.pages_to_copy());
      pg_call([&] { supply_null_tuple(); });
    }
    const std::span<const Segment> segments = (visible_ ? visible_->index() : *index_).segments();
    stream_.emplace(
        segments, [this, segments](uint32_t i) { return matching_docs(segments[i], keys_.filter); },
        visible_ ? &*visible_ : nullptr);
  }

  void supply_null_tuple() const {
    std::array<Datum, INDEX_MAX_KEYS> values{};
    std::array<bool, INDEX_MAX_KEYS> is_null{};
    is_null.fill(true);
    MemoryContext outer = MemoryContextSwitchTo(memory_);
    scan_->xs_hitupdesc = RelationGetDescr(scan_->indexRelation);
    scan_->xs_hitup = heap_form_tuple(scan_->xs_hitupdesc, values.data(), is_null.data());
    MemoryContextSwitchTo(outer);
  }

  IndexScanDesc scan_;
  MemoryContext memory_;
  KeyFilter keys_{};
  std::optional<IndexSnapshot> index_;
  std::optional<VisibleDocs> visible_;  // instead of `index_`, in an index-only scan
  std::optional<MatchStream> stream_;
  std::array<ItemPointerData, MatchStream::kMostInBatch> batch_{};
  std::span<const ItemPointerData> unread_;
  Tid last_;  // of the last batch
  StandbyRetries retries_;
};

// After the scan that finds a conflict, an exclusion constraint prints the keys as values of their
// operator classes' types. That of keyword_ops, anyelement, cannot be printed.
void resolve_key_types(Relation index) {
  for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(index); ++i) {
    if (index->rd_opcintype[i] != ANYELEMENTOID) continue;
    index->rd_opcintype[i] = TupleDescAttr(RelationGetDescr(index), i)->atttypid;
  }
}

}  // namespace

IndexScanDesc begin_index_scan(Relation index, int key_count, int order_by_count) {
  if (index->rd_index->indisexclusion) resolve_key_types(index);
  IndexScanDesc scan = RelationGetIndexScan(index, key_count, order_by_count);
  MemoryContext memory =
      AllocSetContextCreateInternal(CurrentMemoryContext, "winnow scan", ALLOCSET_SMALL_SIZES);
  scan->opaque = pg_entry([&] { return make_in_context<IndexScan>(memory, scan, memory); });
  return scan;
}

void restart_index_scan(IndexScanDesc scan, ScanKey keys, int /*key_count*/, ScanKey /*order_bys*/,
                        int /*order_by_count*/) {
  if (keys != nullptr && scan->numberOfKeys > 0) {
    memmove(scan->keyData, keys, scan->numberOfKeys * sizeof(ScanKeyData));
  }
  pg_entry([&] { IndexScan::of(scan).restart(); });
}

bool next_index_tuple(IndexScanDesc scan, ScanDirection /*direction*/) {
  return pg_entry([&] { return IndexScan::of(scan).next_tuple(); });
}

int64 fill_index_bitmap(IndexScanDesc scan, TIDBitmap* bitmap) {
  return pg_entry([&] { return IndexScan::of(scan).fill(bitmap); });
}

void end_index_scan(IndexScanDesc scan) {
  pg_entry([&] { IndexScan::of(scan).close(); });
  MemoryContextDelete(IndexScan::of(scan).memory());
  scan->opaque = nullptr;
}

}  // namespace winnow

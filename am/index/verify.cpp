#include "am/index/verify.hpp"

#include "am/index/contents_cache.hpp"
#include "am/index/page_digests.hpp"
#include "am/index/standby_retries.hpp"
#include "am/segment/builder.hpp"
#include "am/values/row_encoder.hpp"
#include "am/visibility/visible_docs.hpp"

extern "C" {
#include "access/tableam.h"
#include "access/xlog.h"
#include "catalog/index.h"
#include "miscadmin.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
}

namespace winnow {
namespace {

void add_index(PageDigests& digests, VisibleDocs&& docs) {
  for (size_t i = 0; i < docs.index().segments().size(); ++i) {
    const Segment& segment = docs.index().segments()[i];
    digests.add(segment, [&](DocId doc) {
      const bool deleted = segment.deleted() != nullptr && segment.deleted()->contains(doc);
      return !deleted && docs.is_visible(i, doc);
    });
  }
}

// Indexes the table's rows afresh, a batch at a time in memory.
class TableDigest {
 public:
  TableDigest(PageDigests& digests, Relation index)
      : digests_(digests), index_(index), encoder_(index), builder_(encoder_.schema()) {}

  void scan(Relation table, Snapshot snapshot) {
    pg_call([&] {
      IndexInfo* info = BuildIndexInfo(index_);
      info->ii_Concurrent = true;  // which makes the scan go by the snapshot
      TableScanDesc scan = table_beginscan_strat(table, snapshot, 0, nullptr, true, true);
      table_index_build_scan(table, index_, info, true, false, take_row, this, scan);
    });
    if (builder_.row_count() != 0) flush();
  }

 private:
  static void take_row(Relation /*index*/, ItemPointer tid, Datum* values, bool* is_null,
                       bool /*is_alive*/, void* argument) {
    auto& self = *static_cast<TableDigest*>(argument);
    pg_entry([&] {
      self.builder_.add(self.encoder_.encode(*tid, values, is_null));
      if (self.builder_.memory_needed() >= size_t{512} * maintenance_work_mem) self.flush();
    });
  }

  void flush() {
    MemoryFile file;
    const SegmentSummary summary = builder_.finish(file);
    digests_.add(Segment(read_top(file, summary, encoder_.schema()), file, nullptr),
                 [](DocId) { return true; });
  }

  PageDigests& digests_;
  Relation index_;
  RowEncoder encoder_;
  SegmentBuilder builder_;
};

// An index that was built over broken HOT chains lacks the older rows in them.
void check_snapshot_may_use(Relation index, Snapshot snapshot) {
  if (index->rd_index->indcheckxmin && IsolationUsesXactSnapshot() &&
      !TransactionIdPrecedes(HeapTupleHeaderGetXmin(index->rd_indextuple->t_data),
                             snapshot->xmin)) {
    WINNOW_RAISE(errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
                 errmsg("index \"%s\" is newer than this transaction's snapshot",
                        RelationGetRelationName(index)));
  }
}

}  // namespace

void verify_structure(Relation index) {
  forget_contents(index);
  StandbyRetries().repeat([&] {
    const GuardedContents current = current_contents(index);
    const auto& segments = current.contents->segments;
    // Youngest first, since on a standby those are the next to be merged away.
    for (auto segment = segments.rbegin(); segment != segments.rend(); ++segment) {
      verify_checksum(index, (*segment)->entry.file);
    }
  });
  if (!RecoveryInProgress()) audit_space(MergeLock(index), Leaks::Keep);
}

void verify_contents(Relation table, Relation index) {
  Snapshot snapshot = pg_call([] { return RegisterSnapshot(GetTransactionSnapshot()); });
  check_snapshot_may_use(index, snapshot);
  const BlockNumber pages = block_count(table);
  PageDigests indexed(pages);
  PageDigests stored(pages);
  StandbyRetries retries;
  retries.repeat([&] {
    indexed = PageDigests(pages);
    add_index(indexed, VisibleDocs(table, index, snapshot, retries.pages_to_copy()));
  });
  TableDigest(stored, index).scan(table, snapshot);
  pg_call([&] { UnregisterSnapshot(snapshot); });
  if (const auto page = indexed.first_difference(stored)) {
    raise_corrupted(index, "It disagrees with the rows of its table, at or after block " +
                               std::to_string(*page) + ".");
  }
}

}  // namespace winnow

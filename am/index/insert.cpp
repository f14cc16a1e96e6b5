#include "am/index/insert.hpp"

#include "am/index/dictionary_check.hpp"
#include "am/index/merge.hpp"
#include "am/index/merge_worker.hpp"
#include "am/index/pending_list.hpp"
#include "am/index/reuse.hpp"
#include "am/pg/versions.hpp"
#include "am/storage/pause_point.hpp"
#include "am/values/row_encoder.hpp"

extern "C" {
#include "miscadmin.h"
#include "nodes/execnodes.h"
#include "storage/predicate.h"
#include "utils/rel.h"
}

namespace winnow {
namespace {

// A statement that fills the pending list this often would outrun the worker.
constexpr uint32_t kBulkSeals = 4;

// Lasts for one statement.
struct Writer {
  explicit Writer(Relation index) : encoder(index) {
    warn_if_analysis_drifted(index, read_metapage(index).analysis);
  }

  RowEncoder encoder;
  DictionaryRecorder dictionaries;
  uint32_t seals = 0;
};

void seal(const SealLock& lock, Bytes extra_row = {}) {
  free_retired_blocks(lock);
  seal_pending_list(lock, extra_row);
}

// Another writer may have sealed the list since this one found it full.
bool seal_if_full(const SealLock& lock) {
  const PendingListAddress list = read_metapage(lock.index()).pending;
  if (list.tail - list.head < kPendingListBytes) return false;
  seal(lock);
  return true;
}

// Returns whether it made a segment.
bool store(Relation index, Bytes row) {
  if (row.size() > kLargestPendingRow) {
    seal(SealLock(index), row);
    return true;
  }
  bool sealed = false;
  std::optional<size_t> size;
  while (!(size = append_pending_row(index, row))) sealed = seal_if_full(SealLock(index)) || sealed;
  if (*size < kPendingListBytes) return sealed;
  const SealLock lock(index, NoWait{});
  return (lock.held() && seal_if_full(lock)) || sealed;
}

bool try_to_merge(Relation index, MergeAppetite appetite) {
  const MergeLock lock(index, NoWait{});
  if (lock.held()) run_due_merges(lock, appetite);
  return lock.held();
}

// This polls, because waiting for the lock would get an autovacuum that holds it cancelled.
void wait_for_merges(Relation index, MergeAppetite appetite) {
  while (!try_to_merge(index, appetite) && merge_need(index, appetite) == MergeNeed::Overdue) {
    nap();
  }
}

void see_to_merges(Relation index, bool bulk) {
  const MergeAppetite appetite = bulk ? MergeAppetite::Sparing : MergeAppetite::Normal;
  const MergeNeed need = merge_need(index, appetite);
  if (need == MergeNeed::None) return;
  const bool hidden_from_worker = RelationUsesLocalBuffers(index) || WINNOW_HAS_NEW_FILE(index);
  if (need == MergeNeed::Overdue) {
    wait_for_merges(index, appetite);
  } else if (bulk || hidden_from_worker || !request_background_merge(index)) {
    try_to_merge(index, appetite);
  }
}

}  // namespace

bool insert_row(Relation index, Datum* values, bool* is_null, ItemPointer tid, Relation /*table*/,
                IndexUniqueCheck /*check_unique*/, bool /*unchanged*/, IndexInfo* info) {
  pg_entry([&] {
    if (info->ii_AmCache == nullptr) {
      info->ii_AmCache = make_in_context<Writer>(info->ii_Context, index);
    }
    Writer& writer = *static_cast<Writer*>(info->ii_AmCache);
    pause_point("insert: before append");
    const Bytes row = writer.encoder.encode(*tid, values, is_null);
    writer.dictionaries.record(index);
    const bool sealed = store(index, row);
    // PostgreSQL checked before it called us. A reader that has locked the index and fixed its docs
    // since then does not have this row, and cannot notice the conflict itself.
    pg_call([&] { CheckForSerializableConflictIn(index, nullptr, InvalidBlockNumber); });
    if (sealed && writers_may_start_merges()) see_to_merges(index, ++writer.seals >= kBulkSeals);
  });
  return false;
}

}  // namespace winnow

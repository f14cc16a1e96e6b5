#include "am/index/merge_worker.hpp"

#include <set>

#include "am/index/handler.hpp"
#include "am/index/merge.hpp"
#include "am/index/shrink.hpp"
#include "am/pg/versions.hpp"
#include "am/storage/pause_point.hpp"

extern "C" {
#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_am.h"
#include "catalog/pg_database.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "postmaster/bgworker.h"
#include "storage/ipc.h"
#include "storage/lmgr.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

PGDLLEXPORT void winnow_merge_worker_main(Datum database);
}

namespace winnow {
namespace {

bool background_merge = true;

// The bits of Metapage::merge_requested.
constexpr uint16_t kMergeRequest = 1;
constexpr uint16_t kShrinkRequest = 2;

// How long the worker waits for an index to fall idle, which must outlast the ANALYZE that follows
// a VACUUM. It looks for other work every second.
constexpr int kSecondsToWait = 60;
constexpr int kNapsPerSecond = 100;

std::set<Oid> awaiting_truncation;

// The weakest mode that bypasses the lock manager's fast path, whose locks LockHasWaiters cannot
// handle. The table needs no lock: whatever drops or rewrites it has to lock the index.
constexpr LOCKMODE kIndexLock = ShareUpdateExclusiveLock;

// The worker holds this lock for its whole life. It names no real object.
LOCKTAG worker_lock() {
  LOCKTAG tag;
  SET_LOCKTAG_OBJECT(tag, MyDatabaseId, AccessMethodRelationId, InvalidOid, 0x776E);
  return tag;
}

// Exits if the database has another worker.
void take_worker_lock() {
  const LOCKTAG tag = worker_lock();
  if (LockAcquire(&tag, ExclusiveLock, true, true) == LOCKACQUIRE_NOT_AVAIL) proc_exit(0);
}

bool lock_is_free(const LOCKTAG& tag, LOCKMODE mode) {
  if (LockAcquire(&tag, mode, false, true) == LOCKACQUIRE_NOT_AVAIL) return false;
  LockRelease(&tag, mode, false);
  return true;
}

bool start_worker() {
  BackgroundWorker worker{};
  strlcpy(worker.bgw_name, "winnow merge worker", BGW_MAXLEN);
  strlcpy(worker.bgw_type, "winnow merge worker", BGW_MAXLEN);
  strlcpy(worker.bgw_library_name, kLibraryName, sizeof worker.bgw_library_name);
  strlcpy(worker.bgw_function_name, "winnow_merge_worker_main", BGW_MAXLEN);
  worker.bgw_flags = BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION;
  worker.bgw_start_time = BgWorkerStart_RecoveryFinished;
  worker.bgw_restart_time = BGW_NEVER_RESTART;
  worker.bgw_main_arg = ObjectIdGetDatum(MyDatabaseId);
  return RegisterDynamicBackgroundWorker(&worker, nullptr);
}

void add_request(Relation index, uint16_t request) {
  LockedMetapage meta(index, LockedBlock::Mode::Change);
  if ((meta->merge_requested & request) != 0) return;
  meta->merge_requested |= request;
  meta.store();
}

uint16_t take_requests(Relation index) {
  LockedMetapage meta(index, LockedBlock::Mode::Change);
  const uint16_t requests = std::exchange(meta->merge_requested, 0);
  meta.store();
  return requests;
}

bool see_that_worker_runs() {
  return pg_call([] { return !lock_is_free(worker_lock(), ShareLock) || start_worker(); });
}

void leave_if_database_is_wanted() {
  LOCKTAG database;
  SET_LOCKTAG_OBJECT(database, InvalidOid, DatabaseRelationId, MyDatabaseId, 0);
  if (!lock_is_free(database, RowExclusiveLock)) proc_exit(0);
}

// Nobody cancels this worker as they would autovacuum, so it looks for those who wait on it.
// Leaving aborts its transaction, and the next merge frees the pages that it wrote.
void leave_if_in_the_way(Relation index) {
  if (LockHasWaitersRelation(index, kIndexLock)) proc_exit(0);
  leave_if_database_is_wanted();
}

// A try for AccessExclusiveLock uses up a transaction id even if it fails, so this looks first.
bool has_other_users(Relation index) {
  LOCKTAG tag;
  SET_LOCKTAG_RELATION(tag, MyDatabaseId, RelationGetRelid(index));
  int count = 0;
  GetLockConflicts(&tag, AccessExclusiveLock, &count);
  return count > 0;
}

// It never queues for the lock, since every query on the table would then queue behind it. Returns
// whether to try again.
bool truncate_if_idle(Relation index) {
  if (!has_free_end(index)) return false;
  const bool locked = pg_call([&] {
    leave_if_database_is_wanted();
    return !has_other_users(index) && ConditionalLockRelation(index, AccessExclusiveLock);
  });
  if (locked) truncate_index(index);
  return !locked;
}

// Returns whether the index had asked for a merge, or to be shrunk.
bool merge_if_requested(Relation index) {
  if (read_metapage(index).merge_requested == 0 ||
      !pg_call([&] { return ConditionalLockRelation(index, kIndexLock); }))
    return false;
  const MergePacer pace = [&] {
    pg_call([&] {
      InvalidateCatalogSnapshot();  // which would hold VACUUM back
      leave_if_in_the_way(index);
    });
  };
  bool shrinks = false;
  {
    const MergeLock lock(index, NoWait{});
    if (!lock.held()) return false;
    // Cleared first, so that a request made meanwhile is kept, and an index that fails is not
    // retried.
    shrinks = (take_requests(index) & kShrinkRequest) != 0;
    pause_point("worker: merging");
    pg_call([&] {
      pgstat_report_activity(STATE_RUNNING, psprintf("merging %s", RelationGetRelationName(index)));
    });
    run_due_merges(lock, MergeAppetite::Normal, pace);
    if (merge_need(index, MergeAppetite::Normal) != MergeNeed::None) {
      add_request(index, kMergeRequest);
    }
    if (shrinks) move_segments_down(lock, pace);
  }
  if (shrinks && truncate_if_idle(index)) awaiting_truncation.insert(RelationGetRelid(index));
  return true;
}

using Job = bool (*)(Relation index);

// The index may have been dropped or rebuilt since it was listed, so all is read after locking it.
bool visit(Oid index_id, Job job) {
  if (!ConditionalLockRelationOid(index_id, AccessShareLock)) return false;
  Relation index = try_relation_open(index_id, NoLock);
  if (index == nullptr) return false;
  const bool result = is_winnow_index(index) && index->rd_index->indisready &&
                      !RELATION_IS_OTHER_TEMP(index) && pg_entry([&] { return job(index); });
  relation_close(index, NoLock);
  return result;
}

// An error must not keep the worker from the other indexes. It counts as false, so it never
// causes another round.
bool visit_in_transaction(Oid index_id, Job job) {
  volatile bool result = false;
  PG_TRY();
  {
    StartTransactionCommand();
    const bool visited = visit(index_id, job);
    CommitTransactionCommand();
    result = visited;
  }
  PG_CATCH();
  {
    HOLD_INTERRUPTS();
    errcontext("background merge of the index with OID %u", index_id);
    EmitErrorReport();
    AbortOutOfAnyTransaction();
    FlushErrorState();
    RESUME_INTERRUPTS();
    take_worker_lock();  // an abort releases session locks too
  }
  PG_END_TRY();
  return result;
}

List* list_indexes(MemoryContext memory) {
  List* indexes = NIL;
  Relation classes = table_open(RelationRelationId, AccessShareLock);
  SysScanDesc scan = systable_beginscan(classes, InvalidOid, false, nullptr, 0, nullptr);
  for (HeapTuple row = systable_getnext(scan); row != nullptr; row = systable_getnext(scan)) {
    const auto* relation = reinterpret_cast<Form_pg_class>(GETSTRUCT(row));
    if (relation->relkind == RELKIND_INDEX && relation->relam >= FirstNormalObjectId &&
        relation->relpersistence != RELPERSISTENCE_TEMP && is_winnow_method(relation->relam)) {
      MemoryContextData* const previous = MemoryContextSwitchTo(memory);
      indexes = lappend_oid(indexes, relation->oid);
      MemoryContextSwitchTo(previous);
    }
  }
  systable_endscan(scan);
  table_close(classes, AccessShareLock);
  return indexes;
}

// Returns whether any index had asked for a merge.
bool visit_all() {
  StartTransactionCommand();
  List* indexes = list_indexes(TopMemoryContext);
  CommitTransactionCommand();
  bool merged = false;
  for (int i = 0; i < list_length(indexes); ++i) {
    CHECK_FOR_INTERRUPTS();
    merged = visit_in_transaction(list_nth_oid(indexes, i), merge_if_requested) || merged;
  }
  list_free(indexes);
  return merged;
}

// Returns when no index is waiting any more, or after about a second.
void retry_truncations() {
  for (int naps = 0; naps < kNapsPerSecond && !awaiting_truncation.empty(); ++naps) {
    pg_entry(nap);
    for (auto index = awaiting_truncation.begin(); index != awaiting_truncation.end();) {
      index = visit_in_transaction(*index, truncate_if_idle) ? std::next(index)
                                                             : awaiting_truncation.erase(index);
    }
  }
}

void run_worker(Oid database) {
  pqsignal(SIGTERM, die);
  BackgroundWorkerUnblockSignals();
  BackgroundWorkerInitializeConnectionByOid(database, InvalidOid, 0);
  WINNOW_DISABLE_TRANSACTION_TIMEOUT();
  SetConfigOption("lock_timeout", "0", PGC_SUSET, PGC_S_OVERRIDE);
  take_worker_lock();
  for (int seconds = 0;; ++seconds) {
    while (visit_all()) {
    }
    if (awaiting_truncation.empty() || seconds == kSecondsToWait) break;
    retry_truncations();
  }
  const LOCKTAG tag = worker_lock();
  LockRelease(&tag, ExclusiveLock, true);
}

}  // namespace

bool writers_may_start_merges() { return background_merge; }

// A request that comes as the worker leaves stays marked, and the next seal starts another worker.
bool request_background_merge(Relation index) {
  add_request(index, kMergeRequest);
  return see_that_worker_runs();
}

void request_shrink_if_due(Relation index) {
  if (!background_merge || RelationUsesLocalBuffers(index) || !should_shrink(index)) return;
  add_request(index, kShrinkRequest);
  see_that_worker_runs();
}

void register_merge_worker() {
  DefineCustomBoolVariable("winnow.background_merge", "Lets writes start merges of segments.",
                           "When off, only VACUUM and winnow.merge() merge.", &background_merge,
                           true, PGC_USERSET, 0, nullptr, nullptr, nullptr);
}

}  // namespace winnow

void winnow_merge_worker_main(Datum database) { winnow::run_worker(DatumGetObjectId(database)); }

#include "am/index/merge_worker.hpp"

#include "am/index/handler.hpp"
#include "am/index/merge.hpp"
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

void set_merge_requested(Relation index, bool requested) {
  LockedMetapage meta(index, LockedBlock::Mode::Change);
  if ((meta->merge_requested != 0) == requested) return;
  meta->merge_requested = requested ? 1 : 0;
  meta.store();
}

// Nobody cancels this worker as they would autovacuum, so it looks for those who wait on it.
// Leaving aborts its transaction, and the next merge frees the pages that it wrote.
void leave_if_in_the_way(Relation index) {
  LOCKTAG database;
  SET_LOCKTAG_OBJECT(database, InvalidOid, DatabaseRelationId, MyDatabaseId, 0);
  if (LockHasWaitersRelation(index, kIndexLock) || !lock_is_free(database, RowExclusiveLock)) {
    proc_exit(0);
  }
}

// Returns whether the index had asked for a merge.
bool merge_if_requested(Relation index) {
  if (read_metapage(index).merge_requested == 0 ||
      !pg_call([&] { return ConditionalLockRelation(index, kIndexLock); }))
    return false;
  const MergeLock lock(index, NoWait{});
  if (!lock.held()) return false;
  // Cleared first, so that a request made meanwhile is kept, and an index that fails is not
  // retried.
  set_merge_requested(index, false);
  pause_point("worker: merging");
  pg_call([&] {
    pgstat_report_activity(STATE_RUNNING, psprintf("merging %s", RelationGetRelationName(index)));
  });
  run_due_merges(lock, MergeAppetite::Normal, [&] {
    pg_call([&] {
      InvalidateCatalogSnapshot();  // which would hold VACUUM back
      leave_if_in_the_way(index);
    });
  });
  if (merge_need(index, MergeAppetite::Normal) != MergeNeed::None) set_merge_requested(index, true);
  return true;
}

// The index may have been dropped or rebuilt since it was listed, so all is read after locking it.
bool visit(Oid index_id) {
  if (!ConditionalLockRelationOid(index_id, AccessShareLock)) return false;
  Relation index = try_relation_open(index_id, NoLock);
  if (index == nullptr) return false;
  const bool merged = is_winnow_index(index) && index->rd_index->indisready &&
                      !RELATION_IS_OTHER_TEMP(index) &&
                      pg_entry([&] { return merge_if_requested(index); });
  relation_close(index, NoLock);
  return merged;
}

// An error must not keep the worker from the other indexes. It counts as no merge, so it never
// causes another round.
bool visit_in_transaction(Oid index_id) {
  volatile bool merged = false;
  PG_TRY();
  {
    StartTransactionCommand();
    const bool visited = visit(index_id);
    CommitTransactionCommand();
    merged = visited;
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
  return merged;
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
    merged = visit_in_transaction(list_nth_oid(indexes, i)) || merged;
  }
  list_free(indexes);
  return merged;
}

void run_worker(Oid database) {
  pqsignal(SIGTERM, die);
  BackgroundWorkerUnblockSignals();
  BackgroundWorkerInitializeConnectionByOid(database, InvalidOid, 0);
  WINNOW_DISABLE_TRANSACTION_TIMEOUT();
  SetConfigOption("lock_timeout", "0", PGC_SUSET, PGC_S_OVERRIDE);
  take_worker_lock();
  while (visit_all()) {
  }
  const LOCKTAG tag = worker_lock();
  LockRelease(&tag, ExclusiveLock, true);
}

}  // namespace

bool writers_may_start_merges() { return background_merge; }

// A request that comes as the worker leaves stays marked, and the next seal starts another worker.
bool request_background_merge(Relation index) {
  set_merge_requested(index, true);
  return pg_call([] { return !lock_is_free(worker_lock(), ShareLock) || start_worker(); });
}

void register_merge_worker() {
  DefineCustomBoolVariable("winnow.background_merge", "Lets writes start merges of segments.",
                           "When off, only VACUUM and winnow.merge() merge.", &background_merge,
                           true, PGC_USERSET, 0, nullptr, nullptr, nullptr);
}

}  // namespace winnow

void winnow_merge_worker_main(Datum database) { winnow::run_worker(DatumGetObjectId(database)); }

#include "am/index/merge_worker.hpp"

#include <map>

#include "am/index/handler.hpp"
#include "am/index/merge.hpp"
#include "am/index/reuse.hpp"
#include "am/index/shrink.hpp"
#include "am/pg/versions.hpp"
#include "am/storage/pause_point.hpp"

extern "C" {
#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/table.h"
#include "access/transam.h"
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
constexpr uint16_t kFreedByDeletes = 4;  // outlasts a request that the worker gives up

// How long the worker waits for each index to fall idle, which must outlast the ANALYZE that
// follows a VACUUM, and a standby's next report. It is counted in tries, so that time spent on
// other indexes takes nothing from it. The worker looks for other work every second.
constexpr int kNapsPerSecond = 100;
constexpr int kTriesToShrink = 60 * kNapsPerSecond;

struct Shrinking {
  FileMover mover;
  int tries_left = kTriesToShrink;
};

// Each keeps its request until it is done or given up, so the next worker takes over from this one.
std::map<Oid, Shrinking> shrinking;

enum class Outcome : uint8_t {
  Nothing,  // is left to do, or the index is out of reach
  Worked,
  Waiting,
  Failed,
};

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

void clear_request(Relation index, uint16_t request) {
  LockedMetapage meta(index, LockedBlock::Mode::Change);
  if ((meta->merge_requested & request) == 0) return;
  meta->merge_requested &= ~request;
  meta.store();
}

void request_merge_if_due(Relation index) {
  if (merge_need(index, MergeAppetite::Normal) != MergeNeed::None) {
    add_request(index, kMergeRequest);
  }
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

// It never queues for the lock, since every query on the table would then queue behind it.
bool lock_if_idle(Relation index) {
  return pg_call([&] {
    return !has_other_users(index) && ConditionalLockRelation(index, AccessExclusiveLock);
  });
}

bool lock_for_work(Relation index) {
  return pg_call([&] { return ConditionalLockRelation(index, kIndexLock); });
}

MergePacer pacer_for(Relation index) {
  return [index] {
    pg_call([&] {
      InvalidateCatalogSnapshot();  // which would hold VACUUM back
      leave_if_in_the_way(index);
    });
  };
}

void report_activity(BackendState state, const char* verb, Relation index) {
  pg_call([&] {
    pgstat_report_activity(state, psprintf("%s %s", verb, RelationGetRelationName(index)));
  });
}

// Merges if the index has asked for that, and takes note if it has asked to be shrunk.
Outcome attend_to_requests(Relation index) {
  const uint16_t requests = read_metapage(index).merge_requested;
  if ((requests & kShrinkRequest) != 0) shrinking.try_emplace(RelationGetRelid(index));
  if ((requests & kMergeRequest) == 0 || !lock_for_work(index)) return Outcome::Nothing;
  const MergeLock lock(index, NoWait{});
  if (!lock.held()) return Outcome::Nothing;
  // Cleared first, so that a request made meanwhile is kept, and an index that fails is not
  // retried.
  clear_request(index, kMergeRequest);
  pause_point("worker: merging");
  report_activity(STATE_RUNNING, "merging", index);
  run_due_merges(lock, MergeAppetite::Normal, pacer_for(index));
  request_merge_if_due(index);
  return Outcome::Worked;
}

Outcome stop_shrinking(Relation index) {
  clear_request(index, kShrinkRequest);
  return Outcome::Nothing;
}

Outcome try_again_later(Relation index) {
  report_activity(STATE_IDLE, "waiting to shrink", index);
  return Outcome::Waiting;
}

// A standby's xmin passes a publication only once a later transaction has ended, and on an idle
// server none would.
Outcome wait_for_standbys(Relation index) {
  const uint64_t published = read_metapage(index).published_xid;
  pg_call([&] {
    if (ReadNextFullTransactionId().value == published) GetCurrentTransactionId();
  });
  return try_again_later(index);
}

// Moves one file, or cuts the end off. The request is cleared under a lock that keeps VACUUM out,
// so it never takes with it one for space that this has not seen.
Outcome shrink_further(Relation index) {
  pg_call(leave_if_database_is_wanted);
  if ((read_metapage(index).merge_requested & kShrinkRequest) == 0) return Outcome::Nothing;
  if (shrinking_is_off(index)) return stop_shrinking(index);
  if (!lock_for_work(index)) return try_again_later(index);
  FileMover::Step step = FileMover::Step::Waiting;
  if (const MergeLock lock(index, NoWait{}); lock.held()) {
    report_activity(STATE_RUNNING, "shrinking", index);
    step = shrinking.at(RelationGetRelid(index)).mover.step(lock, pacer_for(index));
    if (step == FileMover::Step::Finished && !has_free_end(index)) return stop_shrinking(index);
  }
  if (step == FileMover::Step::Moved) {
    request_merge_if_due(index);
    return Outcome::Worked;
  }
  // Replay of the lock would wait for that standby's transaction, and then cancel it.
  if (standby_is_behind(index)) return wait_for_standbys(index);
  if (step == FileMover::Step::Waiting || !lock_if_idle(index)) return try_again_later(index);
  truncate_index(index);
  clear_request(index, kFreedByDeletes);
  return stop_shrinking(index);
}

using Job = Outcome (*)(Relation index);

// The index may have been dropped or rebuilt since it was listed, so all is read after locking it.
Outcome visit(Oid index_id, Job job) {
  if (!ConditionalLockRelationOid(index_id, AccessShareLock)) return Outcome::Nothing;
  Relation index = try_relation_open(index_id, NoLock);
  if (index == nullptr) return Outcome::Nothing;
  const bool ours =
      is_winnow_index(index) && index->rd_index->indisready && !RELATION_IS_OTHER_TEMP(index);
  const Outcome outcome = ours ? pg_entry([&] { return job(index); }) : Outcome::Nothing;
  relation_close(index, NoLock);
  return outcome;
}

// An error must not keep the worker from the other indexes.
Outcome visit_in_transaction(Oid index_id, Job job) {
  volatile Outcome result = Outcome::Failed;
  PG_TRY();
  {
    StartTransactionCommand();
    const Outcome outcome = visit(index_id, job);
    CommitTransactionCommand();
    result = outcome;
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
    merged |= visit_in_transaction(list_nth_oid(indexes, i), attend_to_requests) == Outcome::Worked;
  }
  list_free(indexes);
  return merged;
}

// Takes each index one step further, and returns whether any file was moved.
bool shrink_all() {
  bool moved = false;
  for (auto entry = shrinking.begin(); entry != shrinking.end();) {
    auto& [index_id, state] = *entry;
    const Outcome outcome = visit_in_transaction(index_id, shrink_further);
    moved |= outcome == Outcome::Worked;
    state.tries_left = outcome == Outcome::Worked ? kTriesToShrink : state.tries_left - 1;
    const bool gives_up = outcome == Outcome::Failed || state.tries_left == 0;
    if (gives_up) visit_in_transaction(index_id, stop_shrinking);
    entry = gives_up || outcome == Outcome::Nothing ? shrinking.erase(entry) : std::next(entry);
  }
  return moved;
}

// Merges come first, so this returns after any move.
void shrink_for(int naps) {
  for (; naps > 0 && !shrinking.empty(); --naps) {
    pg_entry(nap);
    if (shrink_all()) return;
  }
}

void run_worker(Oid database) {
  pqsignal(SIGTERM, die);
  BackgroundWorkerUnblockSignals();
  BackgroundWorkerInitializeConnectionByOid(database, InvalidOid, 0);
  WINNOW_DISABLE_TRANSACTION_TIMEOUT();
  SetConfigOption("lock_timeout", "0", PGC_SUSET, PGC_S_OVERRIDE);
  // A commit that waited for a standby would keep the exclusive lock of a cut meanwhile.
  if (synchronous_commit > SYNCHRONOUS_COMMIT_LOCAL_FLUSH) {
    SetConfigOption("synchronous_commit", "local", PGC_SUSET, PGC_S_OVERRIDE);
  }
  take_worker_lock();
  for (bool merged = visit_all(); merged || !shrinking.empty(); merged = visit_all()) {
    shrink_for(merged ? 1 : kNapsPerSecond);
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

void request_shrink_if_due(Relation index, ShrinkCause cause) {
  if (!is_worth_shrinking(index)) {
    clear_request(index, kFreedByDeletes);
    return;
  }
  if (cause == ShrinkCause::Deletes) add_request(index, kFreedByDeletes);
  const bool has_cause = (read_metapage(index).merge_requested & kFreedByDeletes) != 0 ||
                         (cause == ShrinkCause::Maintenance && !may_have_standby(index));
  if (!has_cause || !background_merge || !may_be_truncated(index)) return;
  if (RelationUsesLocalBuffers(index)) {
    shrink_temporary_index(index);
    return;
  }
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

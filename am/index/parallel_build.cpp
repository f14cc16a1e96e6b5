#include "am/index/parallel_build.hpp"

#include "am/index/handler.hpp"

extern "C" {
#include "access/parallel.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/index.h"
#include "executor/instrument.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "pgstat.h"
#include "tcop/tcopprot.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

PGDLLEXPORT void winnow_build_worker_main(dsm_segment* segment, shm_toc* toc);
}

namespace winnow {
namespace {

enum Key : uint64 { kJob = 1, kStatement, kUsage };

struct Usage {
  BufferUsage buffers;
  WalUsage wal;
};

template <class T>
T* look_up(shm_toc* toc, Key key) {
  return static_cast<T*>(shm_toc_lookup(toc, key, false));
}

void* share(shm_toc* toc, Key key, size_t size) {
  void* chunk = shm_toc_allocate(toc, size);
  memset(chunk, 0, size);
  shm_toc_insert(toc, key, chunk);
  return chunk;
}

void run_worker(shm_toc* toc) {
  debug_query_string = look_up<char>(toc, kStatement);
  pgstat_report_activity(STATE_RUNNING, debug_query_string);

  // The leader holds these locks, and its workers are in its lock group.
  BuildJob& job = *look_up<BuildJob>(toc, kJob);
  const LOCKMODE table_lock = job.concurrent ? ShareUpdateExclusiveLock : ShareLock;
  const LOCKMODE index_lock = job.concurrent ? RowExclusiveLock : AccessExclusiveLock;
  Relation table = table_open(job.table, table_lock);
  Relation index = index_open(job.index, index_lock);
  IndexInfo* info = BuildIndexInfo(index);
  info->ii_Concurrent = job.concurrent;

  InstrStartParallelQuery();
  pg_entry([&] { work_on(job, table, index, info); });
  Usage& usage = look_up<Usage>(toc, kUsage)[ParallelWorkerNumber];
  InstrEndParallelQuery(&usage.buffers, &usage.wal);

  index_close(index, index_lock);
  table_close(table, table_lock);
}

}  // namespace

int plan_build_workers(Relation table, Relation index) {
  if (!IsNormalProcessingMode() || IsInParallelMode() || !ActiveSnapshotSet()) return 0;
  return plan_create_index_workers(RelationGetRelid(table), RelationGetRelid(index));
}

ParallelContext* start_build_workers(const BuildJob& job, int workers) {
  EnterParallelMode();
  ParallelContext* context =
      CreateParallelContext(kLibraryName, "winnow_build_worker_main", workers);
  const char* statement = debug_query_string != nullptr ? debug_query_string : "";
  const size_t job_size = BuildJob::size_for(job.ranges);
  const size_t statement_size = strlen(statement) + 1;
  const size_t usage_size = workers * sizeof(Usage);
  for (const size_t size : {job_size, statement_size, usage_size}) {
    shm_toc_estimate_chunk(&context->estimator, size);
    shm_toc_estimate_keys(&context->estimator, 1);
  }
  // Without shared memory this falls back on private memory, and no worker starts.
  InitializeParallelDSM(context);
  memcpy(share(context->toc, kJob, job_size), &job, job_size);
  memcpy(share(context->toc, kStatement, statement_size), statement, statement_size);
  share(context->toc, kUsage, usage_size);
  LaunchParallelWorkers(context);
  return context;
}

BuildJob& shared_job(ParallelContext* context) { return *look_up<BuildJob>(context->toc, kJob); }

void finish_build_workers(ParallelContext* context, BuildJob& job) {
  WaitForParallelWorkersToFinish(context);
  auto* usage = look_up<Usage>(context->toc, kUsage);
  for (int i = 0; i < context->nworkers_launched; ++i) {
    InstrAccumParallelQuery(&usage[i].buffers, &usage[i].wal);
  }
  memcpy(&job, &shared_job(context), BuildJob::size_for(job.ranges));
  DestroyParallelContext(context);
  ExitParallelMode();
}

}  // namespace winnow

void winnow_build_worker_main(dsm_segment* /*segment*/, shm_toc* toc) { winnow::run_worker(toc); }

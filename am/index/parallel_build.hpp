// Shares a build's job with parallel workers. All of this is plain PostgreSQL C.
#pragma once

#include "am/index/build_job.hpp"

struct ParallelContext;

namespace winnow {

// How many workers PostgreSQL's settings allow for this build.
int plan_build_workers(Relation table, Relation index);

// Starts up to `workers` on a copy of `job` in shared memory.
ParallelContext* start_build_workers(const BuildJob& job, int workers);
BuildJob& shared_job(ParallelContext* context);

// Waits for the workers, and copies the finished job back.
void finish_build_workers(ParallelContext* context, BuildJob& job);

}  // namespace winnow

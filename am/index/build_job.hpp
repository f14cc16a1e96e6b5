// The work of a build, cut into ranges of table pages that any number of processes take in turn.
#pragma once

#include <span>

#include "am/storage/metapage.hpp"

extern "C" {
#include "nodes/execnodes.h"
#include "port/atomics.h"
}

namespace winnow {

struct BuiltRange {
  FileAddress segments;  // a segment list of its own
  double table_rows;
  bool broken_hot_chain;
};

// Plain data, followed in memory by a BuiltRange for each range. A parallel build keeps it in
// shared memory.
struct BuildJob {
  static size_t size_for(uint32_t ranges) { return sizeof(BuildJob) + ranges * sizeof(BuiltRange); }
  std::span<BuiltRange> results() { return {reinterpret_cast<BuiltRange*>(this + 1), ranges}; }

  Oid table;
  Oid index;
  bool concurrent;
  BlockNumber table_pages;
  uint32_t ranges;
  uint32_t segments;  // in all
  size_t memory;      // for each process
  pg_atomic_uint32 next_range;
  pg_atomic_uint32 pages_done;
  pg_atomic_uint64 rows_done;
};

// Builds ranges until none is left.
void work_on(BuildJob& job, Relation table, Relation index, IndexInfo* info);

// In the leader, passes everyone's progress on to pg_stat_progress_create_index.
void report_progress(BuildJob& job);

}  // namespace winnow

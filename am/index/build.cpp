#include "am/index/build.hpp"

#include <algorithm>

#include "am/analysis/text_datum.hpp"
#include "am/index/dictionary_check.hpp"
#include "am/index/old_snapshots.hpp"
#include "am/index/options.hpp"
#include "am/index/parallel_build.hpp"
#include "am/index/segment_list.hpp"
#include "am/values/index_columns.hpp"

extern "C" {
#include "commands/progress.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "utils/rel.h"
}

namespace winnow {
namespace {

// Without a target, the index gets one segment for this many table pages, up to the default.
constexpr uint32_t kTablePagesPerSegment = 131072;

enum Phase : int64 { kIndexingRows = PROGRESS_CREATEIDX_SUBPHASE_INITIALIZE + 1, kAwaitingWorkers };

struct BuildShape {
  uint32_t processes;
  uint32_t ranges;
  uint32_t segments;
};

// No range is shared, so no merge has to follow. Segments that are split by a field's value come
// from as few ranges as the processes allow.
BuildShape choose_shape(Relation table, Relation index, BlockNumber pages) {
  const bool by_value = partition_field(index, BadColumn::Raise).has_value();
  if (pages == 0) return {1, 0, 0};
  uint32_t processes = 1 + pg_call([&] { return plan_build_workers(table, index); });
  // Unless told otherwise, give every process the same number of segments.
  const uint32_t by_size = std::clamp(pages / kTablePagesPerSegment, 1U, kDefaultSegmentTarget);
  const uint32_t segments =
      target_segment_count(index).value_or(std::max(by_size / processes, 1U) * processes);
  processes = std::min({processes, segments, pages});
  if (by_value) return {processes, processes, segments};
  return {processes, std::min(segments, pages), std::min(segments, pages)};
}

BuildJob& make_job(Relation table, Relation index, const IndexInfo& info, BlockNumber pages,
                   BuildShape shape) {
  BuildJob& job =
      *static_cast<BuildJob*>(pg_call([&] { return palloc0(BuildJob::size_for(shape.ranges)); }));
  job.table = RelationGetRelid(table);
  job.index = RelationGetRelid(index);
  job.concurrent = info.ii_Concurrent;
  job.table_pages = pages;
  job.ranges = shape.ranges;
  job.segments = shape.segments;
  job.memory = size_t{1024} * maintenance_work_mem / shape.processes;
  pg_atomic_init_u32(&job.next_range, 0);
  pg_atomic_init_u32(&job.pages_done, 0);
  pg_atomic_init_u64(&job.rows_done, 0);
  return job;
}

void run(BuildJob& job, uint32_t processes, Relation table, Relation index, IndexInfo* info) {
  pgstat_progress_update_param(PROGRESS_CREATEIDX_SUBPHASE, kIndexingRows);
  pgstat_progress_update_param(PROGRESS_SCAN_BLOCKS_TOTAL, job.table_pages);
  if (processes == 1) {
    work_on(job, table, index, info);
    return;
  }
  ParallelContext* context =
      pg_call([&] { return start_build_workers(job, static_cast<int>(processes) - 1); });
  work_on(*pg_call([&] { return &shared_job(context); }), table, index, info);
  pgstat_progress_update_param(PROGRESS_CREATEIDX_SUBPHASE, kAwaitingWorkers);
  pg_call([&] { finish_build_workers(context, job); });
  report_progress(job);
}

IndexBuildResult publish_ranges(BuildJob& job, uint32_t processes, Relation index,
                                IndexInfo* info) {
  IndexBuildResult result{};
  SegmentList list;
  for (const BuiltRange& range : job.results()) {
    for (SegmentEntry& entry : SegmentList::read_unpublished(index, range.segments).segments) {
      result.index_tuples += entry.summary.doc_count;
      list.segments.push_back(std::move(entry));
    }
    free_blocks(index, StoredFile(range.segments).extents());
    result.heap_tuples += range.table_rows;
    info->ii_BrokenHotChain = info->ii_BrokenHotChain || range.broken_hot_chain;
  }
  publish(SealLock(index), list,
          [&](Metapage& meta) { meta.builders = static_cast<uint16_t>(processes); });
  return result;
}

}  // namespace

IndexBuildResult* build_index(Relation table, Relation index, IndexInfo* info) {
  if (RelationGetNumberOfBlocks(index) != 0) {
    elog(ERROR, "index \"%s\" already contains data", RelationGetRelationName(index));
  }
  auto* result = static_cast<IndexBuildResult*>(palloc(sizeof(IndexBuildResult)));
  pg_entry([&] {
    check_database_encoding();
    refuse_old_snapshot_threshold();
    IndexColumns::of(index);
    const BlockNumber pages = block_count(table);
    const BuildShape shape = choose_shape(table, index, pages);
    BuildJob& job = make_job(table, index, *info, pages, shape);
    create_index_storage(index, MAIN_FORKNUM);
    record_dictionaries(index);
    run(job, shape.processes, table, index, info);
    record_dictionaries(index);  // they may have changed meanwhile
    *result = publish_ranges(job, shape.processes, index, info);
  });
  return result;
}

void build_empty_index(Relation index) {
  pg_entry([&] { create_index_storage(index, INIT_FORKNUM); });
}

char* build_phase_name(int64 phase) {
  switch (phase) {
    case PROGRESS_CREATEIDX_SUBPHASE_INITIALIZE:
      return pstrdup("initializing");
    case kIndexingRows:
      return pstrdup("indexing rows");
    case kAwaitingWorkers:
      return pstrdup("waiting for workers");
    default:
      return nullptr;
  }
}

}  // namespace winnow

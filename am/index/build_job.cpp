#include "am/index/build_job.hpp"

#include "am/index/range_builder.hpp"
#include "am/storage/pause_point.hpp"
#include "am/values/row_encoder.hpp"

extern "C" {
#include "access/parallel.h"
#include "access/tableam.h"
#include "commands/progress.h"
#include "pgstat.h"
}

namespace winnow {
namespace {

// The start of the `part`-th of `parts` nearly equal shares.
uint32_t share_start(uint32_t total, uint32_t part, uint32_t parts) {
  return static_cast<uint32_t>(uint64_t{total} * part / parts);
}

class RangeScan {
 public:
  RangeScan(BuildJob& job, uint32_t range, Relation index, RowEncoder& encoder)
      : job_(job),
        index_(index),
        encoder_(encoder),
        page_(share_start(job.table_pages, range, job.ranges)),
        end_(share_start(job.table_pages, range + 1, job.ranges)),
        builder_(index, encoder.schema(), encoder.leave_texts_to_builder(), job.memory,
                 share_start(job.segments, range + 1, job.ranges) -
                     share_start(job.segments, range, job.ranges)) {}

  // A concurrent build takes a snapshot for each range. Any that is taken after the wait for old
  // writers will do, since validation adds the rows that it misses.
  BuiltRange run(Relation table, IndexInfo* info) {
    const double table_rows = pg_call([&] {
      return table_index_build_range_scan(table, index_, info, false, false, false, page_,
                                          end_ - page_, take_row, this, nullptr);
    });
    advance_to(end_);
    pause_point("build: range scanned");
    const SegmentList list{.segments = builder_.finish()};
    return {list.write(index_), table_rows, info->ii_BrokenHotChain};
  }

 private:
  static void take_row(Relation /*index*/, ItemPointer tid, Datum* values, bool* is_null,
                       bool /*is_alive*/, void* argument) {
    auto& scan = *static_cast<RangeScan*>(argument);
    pg_entry([&] {
      scan.advance_to(ItemPointerGetBlockNumber(tid));
      scan.builder_.add(scan.encoder_.encode(*tid, values, is_null));
      ++scan.unreported_rows_;
    });
  }

  void advance_to(BlockNumber page) {
    if (page <= page_) return;
    pg_atomic_fetch_add_u32(&job_.pages_done, static_cast<int32>(page - page_));
    pg_atomic_fetch_add_u64(&job_.rows_done, std::exchange(unreported_rows_, 0));
    page_ = page;
    report_progress(job_);
  }

  BuildJob& job_;
  Relation index_;
  RowEncoder& encoder_;
  BlockNumber page_;
  BlockNumber end_;
  int64 unreported_rows_ = 0;
  RangeBuilder builder_;
};

}  // namespace

void work_on(BuildJob& job, Relation table, Relation index, IndexInfo* info) {
  RowEncoder encoder(index);
  for (uint32_t range = 0; (range = pg_atomic_fetch_add_u32(&job.next_range, 1)) < job.ranges;) {
    job.results()[range] = RangeScan(job, range, index, encoder).run(table, info);
  }
}

void report_progress(BuildJob& job) {
  if (IsParallelWorker()) return;
  pgstat_progress_update_param(PROGRESS_SCAN_BLOCKS_DONE, pg_atomic_read_u32(&job.pages_done));
  pgstat_progress_update_param(PROGRESS_CREATEIDX_TUPLES_DONE,
                               static_cast<int64>(pg_atomic_read_u64(&job.rows_done)));
}

}  // namespace winnow

// Turns the rows of one range of table pages into segments, within a memory budget.
#pragma once

#include "am/index/segment_list.hpp"
#include "am/segment/builder.hpp"
#include "am/storage/temporary_file.hpp"

namespace winnow {

// Rows that outgrow the memory go to temporary files as runs, which are merged into the index at
// the end. So the index is written, and logged, once, and is left without holes.
class RangeBuilder {
 public:
  // It makes more than `segment_count` only if it has more rows than one merge can take.
  RangeBuilder(Relation index, const Schema& schema, BuildAnalyzers analyzers, size_t memory,
               uint32_t segment_count);

  void add(Bytes row);

  // The segments are written, but not published.
  std::vector<SegmentEntry> finish();

 private:
  struct Run {
    std::unique_ptr<TemporaryFile> file;
    Segment segment;
    uint32_t level;  // how often its rows have been merged
  };

  void spill();
  void add_run(std::unique_ptr<TemporaryFile> file, const SegmentSummary& summary, uint32_t level);
  std::vector<const Segment*> runs_from(size_t first) const;
  void write_segments();

  Relation index_;
  Schema schema_;
  BuildAnalyzers analyzers_;
  size_t memory_;
  uint32_t segment_count_;
  std::optional<SegmentBuilder> builder_;  // none while empty, so that merges have its memory
  std::vector<Run> runs_;
  uint64_t unwritten_rows_ = 0;
  std::vector<SegmentEntry> segments_;
};

}  // namespace winnow

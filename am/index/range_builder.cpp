#include "am/index/range_builder.hpp"

#include "am/index/deleted_docs.hpp"
#include "am/index/merge.hpp"
#include "am/segment/merger.hpp"

namespace winnow {
namespace {
constexpr size_t kRunsPerMerge = 32;
}

RangeBuilder::RangeBuilder(Relation index, const Schema& schema, BuildAnalyzers analyzers,
                           size_t memory, uint32_t segment_count)
    : index_(index),
      schema_(schema),
      analyzers_(std::move(analyzers)),
      memory_(memory),
      segment_count_(segment_count) {}

void RangeBuilder::add(Bytes row) {
  if (!builder_) builder_.emplace(schema_, analyzers_);
  builder_->add(row);
  if (++unwritten_rows_ >= most_merge_docs(memory_)) {
    write_segments();
  } else if (builder_->memory_needed() >= memory_) {
    spill();
  }
}

std::vector<SegmentEntry> RangeBuilder::finish() {
  if (unwritten_rows_ != 0) write_segments();
  return std::move(segments_);
}

void RangeBuilder::spill() {
  auto file = std::make_unique<TemporaryFile>();
  const SegmentSummary summary = builder_.value().finish(*file);
  builder_.reset();
  add_run(std::move(file), summary, 0);

  while (runs_.size() >= kRunsPerMerge &&
         runs_[runs_.size() - kRunsPerMerge].level == runs_.back().level) {
    const size_t first = runs_.size() - kRunsPerMerge;
    const uint32_t level = runs_.back().level + 1;
    file = std::make_unique<TemporaryFile>();
    const auto merged = merge_segments(
        runs_from(first), [](size_t, DocId, Tid) { return true; }, *file);
    while (runs_.size() > first) runs_.pop_back();
    add_run(std::move(file), merged.value(), level);
  }
}

void RangeBuilder::add_run(std::unique_ptr<TemporaryFile> file, const SegmentSummary& summary,
                           uint32_t level) {
  Segment segment(read_top(*file, summary, schema_), *file, nullptr);
  runs_.push_back({std::move(file), std::move(segment), level});
}

std::vector<const Segment*> RangeBuilder::runs_from(size_t first) const {
  std::vector<const Segment*> segments;
  for (size_t i = first; i < runs_.size(); ++i) segments.push_back(&runs_[i].segment);
  return segments;
}

void RangeBuilder::write_segments() {
  unwritten_rows_ = 0;
  if (runs_.empty() && segment_count_ == 1) {
    FileWriter writer(index_);
    const SegmentSummary summary = builder_.value().finish(writer);
    builder_.reset();
    segments_.push_back(finish_segment(writer, summary));
    return;
  }
  if (builder_) spill();
  uint32_t pages = 0;
  for (const Run& run : runs_) pages += run.file->page_count();
  for (SegmentEntry& entry : write_merged(index_, runs_from(0), pages, segment_count_)) {
    segments_.push_back(std::move(entry));
  }
  runs_.clear();
}

}  // namespace winnow

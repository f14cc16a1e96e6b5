#include "am/index/merge.hpp"

#include <algorithm>

#include "am/index/deleted_docs.hpp"
#include "am/index/options.hpp"
#include "am/index/partitions.hpp"
#include "am/index/pending_list.hpp"
#include "am/index/reuse.hpp"
#include "am/pg/recoverable_error.hpp"
#include "am/storage/pause_point.hpp"
#include "am/values/index_columns.hpp"

extern "C" {
#include "miscadmin.h"
}

namespace winnow {
namespace {

// Without a target of its own, an index gets one segment for this many pages, up to the default.
constexpr uint64_t kPagesPerSegment = 256;
constexpr size_t kOverdueSegments = 64;
constexpr uint64_t kPagesPerNap = 256;
constexpr uint64_t kMostNaps = 20;

// A long job takes this many steps between two nested merges, so it ends however fast rows arrive.
constexpr uint64_t kStepsPerNestedMerge = 64;
constexpr size_t kSegmentsPerNestedMerge = kOverdueSegments / 4;
// Fewer than this leave writers room for the seals that bring a nested merge about, and as many
// more.
constexpr size_t kBacklogSegments = kOverdueSegments - 2 * kSegmentsPerNestedMerge;

uint64_t page_count(std::span<const SegmentEntry> segments) {
  uint64_t pages = 0;
  for (const SegmentEntry& entry : segments) pages += entry.file.page_count();
  return pages;
}

std::vector<SegmentSize> sizes_of(std::span<const SegmentEntry> segments) {
  std::vector<SegmentSize> sizes;
  sizes.reserve(segments.size());
  for (const SegmentEntry& entry : segments) {
    sizes.push_back({entry.summary.doc_count, entry.live_count()});
  }
  return sizes;
}

// Whether the average table page lies in the range of clearly more than one segment.
bool ranges_overlap(std::span<const SegmentEntry> segments) {
  uint32_t first = UINT32_MAX;
  uint32_t last = 0;
  uint64_t spanned = 0;
  for (const SegmentEntry& entry : segments) {
    first = std::min(first, entry.summary.first_tid.block());
    last = std::max(last, entry.summary.last_tid.block());
    spanned += entry.summary.last_tid.block() - entry.summary.first_tid.block();
  }
  return !segments.empty() && 2 * spanned > 3 * uint64_t{last - first};
}

MergeGoal goal_for(Relation index, const SegmentList& list, MergeAppetite appetite) {
  const uint64_t pages = page_count(list.segments);
  const uint64_t most = std::max<uint64_t>(kDefaultSegmentTarget, read_metapage(index).builders);
  const auto automatic =
      static_cast<uint32_t>(std::clamp<uint64_t>(pages / kPagesPerSegment, 1, most));
  MergeGoal goal{target_segment_count(index).value_or(automatic),
                 most_merge_docs(size_t{1024} * maintenance_work_mem),
                 partition_field(index, BadColumn::UseCtid).has_value(),
                 // While retired pages cannot be reused, every merge makes the file grow.
                 list.retired_block_count() > pages ? MergeAppetite::Sparing : appetite};
  const size_t settled = list.segments.size() - young_segment_count(sizes_of(list.segments), goal);
  // That takes room for a second copy, so it waits until VACUUM has made the first one small.
  goal.repartition |=
      appetite == MergeAppetite::Eager && ranges_overlap(std::span(list.segments).first(settled));
  return goal;
}

std::vector<SegmentEntry> rewrite(Relation index, std::span<const SegmentEntry> entries,
                                  uint32_t outputs, const MergePacer& pace) {
  const auto columns = IndexColumns::of(index);
  std::vector<std::unique_ptr<OpenSegment>> open;
  std::vector<const Segment*> inputs;
  for (const SegmentEntry& entry : entries) {
    // The output gets a checksum of its own, which must not vouch for damage.
    verify_checksum(index, entry.file, pace);
    open.push_back(std::make_unique<OpenSegment>(index, entry, columns->schema));
    inputs.push_back(&open.back()->segment());
  }
  pause_point("merge: inputs open");
  return write_merged(index, inputs, static_cast<uint32_t>(page_count(entries)), outputs, pace);
}

// The inputs of the last merge are usually free a moment later, once the queries that were running
// have ended. A large merge that did not wait for them would make the file grow for good.
void make_room(Relation index, uint64_t pages) {
  for (uint64_t naps = std::min(pages / kPagesPerNap, kMostNaps);; --naps) {
    const uint64_t retired = free_retired_blocks(SealLock(index));
    if (naps == 0 || retired < pages / 2) return;
    nap();
  }
}

// Seals may have added segments since `list` was read, but only at its end.
void merge(const MergeLock& lock, const SegmentList& list, const MergePlan& plan,
           const MergePacer& pace) {
  const auto inputs = std::span(list.segments).subspan(plan.first, plan.end - plan.first);
  make_room(lock.index(), page_count(inputs));
  NestedMerges nested(lock, list, doc_count(inputs), pace);
  const std::vector<SegmentEntry> outputs =
      rewrite(lock.index(), inputs, plan.outputs, std::ref(nested));
  pause_point("merge: output written");

  const SealLock seal_lock(lock.index());
  SegmentList current = read_segment_list(lock.index());
  for (const SegmentEntry& input : inputs) current.retire(input);
  const auto first = current.find(inputs.front().id());
  current.segments.insert(current.segments.erase(first, first + std::ssize(inputs)),
                          outputs.begin(), outputs.end());
  publish(seal_lock, current);
  free_retired_blocks(seal_lock);
}

bool is_completely_merged(const SegmentList& list, const MergeGoal& goal) {
  if (goal.repartition || list.segments.size() != goal.target) return false;
  for (size_t i = 0; i < list.segments.size(); ++i) {
    const SegmentEntry& entry = list.segments[i];
    if (entry.deleted_count != 0) return false;
    if (i > 0 && entry.summary.first_tid < list.segments[i - 1].summary.last_tid) return false;
  }
  return true;
}

}  // namespace

// A nested merge is at most a quarter of its job, which bounds their nesting and their memory.
NestedMerges::NestedMerges(const MergeLock& lock, const SegmentList& list, uint64_t docs,
                           MergePacer pace)
    : lock_(lock),
      last_known_(list.segments.empty() ? Owner::None : list.segments.back().id()),
      most_docs_(docs / 4),
      pace_(std::move(pace)) {}

void NestedMerges::operator()() {
  if (pace_) pace_();
  if (++calls_ % kStepsPerNestedMerge != 0) return;
  const Owner list = read_metapage(lock_.index()).segment_list.owner;
  if (std::exchange(seen_list_, list) == list) return;
  // The job itself may need no room.
  catch_recoverable<DiskFull>([&] { merge_new_segments(); });
}

// There is no search for leaks here: it would free what the job has written so far.
void NestedMerges::merge_new_segments() const {
  SegmentList list = read_segment_list(lock_.index());
  const auto known = static_cast<size_t>(list.find(last_known_) - list.segments.begin()) + 1;
  const auto added = std::span(list.segments).subspan(known);
  if (added.size() < kSegmentsPerNestedMerge) return;
  const MergeGoal goal{
      .target = 1,
      .most_docs = std::min(most_docs_, most_merge_docs(size_t{1024} * maintenance_work_mem)),
      .repartition = false,
      .appetite = MergeAppetite::Normal};
  if (const auto plan = next_tier_merge(sizes_of(added), goal)) {
    merge(lock_, list, {known + plan->first, known + plan->end, plan->outputs}, pace_);
  }
}

void merge_backlog(const MergeLock& lock, const MergePacer& pace) {
  SegmentList list = read_segment_list(lock.index());
  // Writers may renew the backlog for ever.
  for (size_t left = list.segments.size() / kBacklogSegments; left > 0; --left) {
    const std::vector<SegmentSize> sizes = sizes_of(list.segments);
    const MergeGoal goal = goal_for(lock.index(), list, MergeAppetite::Normal);
    const auto plan = next_merge(sizes, goal);
    if (!plan || young_segment_count(sizes, goal) < kBacklogSegments) return;
    merge(lock, list, *plan, pace);
    list = read_segment_list(lock.index());
  }
}

uint64_t most_merge_docs(size_t memory) {
  return std::min<uint64_t>(memory / kMergeBytesPerDoc, kMaxSegmentDocs);
}

std::vector<SegmentEntry> write_merged(Relation index, std::span<const Segment* const> inputs,
                                       uint32_t input_pages, uint32_t count,
                                       const MergePacer& pace) {
  const Partitions parts(inputs, partition_field(index, BadColumn::UseCtid), count);
  std::vector<SegmentEntry> outputs;
  for (size_t part = 0; part < parts.count(); ++part) {
    FileWriter writer(index, static_cast<uint32_t>(input_pages / parts.count() / 2), pace);
    if (const auto summary = parts.merge(part, writer)) {
      outputs.push_back(finish_segment(writer, *summary));
    }
  }
  return outputs;
}

void run_due_merges(const MergeLock& lock, MergeAppetite appetite, const MergePacer& pace) {
  audit_space(lock, Leaks::Free);
  free_retired_blocks(SealLock(lock.index()));
  // Writers may make new merges due for ever, and whoever runs these has other work.
  const size_t most_merges = 2 * read_segment_list(lock.index()).segments.size();
  for (size_t done = 0; done < most_merges; ++done) {
    const SegmentList list = read_segment_list(lock.index());
    const auto plan = next_merge(sizes_of(list.segments), goal_for(lock.index(), list, appetite));
    if (!plan) return;
    merge(lock, list, *plan, pace);
  }
}

void merge_completely(const MergeLock& lock) {
  Relation index = lock.index();
  partition_field(index, BadColumn::Raise);
  seal_pending_list(SealLock(index));
  audit_space(lock, Leaks::Free);
  merge_backlog(lock);

  SegmentList list = read_segment_list(index);
  MergeGoal goal = goal_for(index, list, MergeAppetite::Eager);
  if (list.segments.size() > goal.target + kMostMergeInputs) {
    run_due_merges(lock, MergeAppetite::Eager);
    list = read_segment_list(index);
    goal = goal_for(index, list, MergeAppetite::Eager);
  }
  if (is_completely_merged(list, goal)) return;
  pause_point("merge: planning");
  for (const MergePlan& plan : complete_merge(sizes_of(list.segments), goal)) {
    const bool changes_nothing = plan.end - plan.first == 1 && plan.outputs == 1 &&
                                 list.segments[plan.first].deleted_count == 0;
    if (!changes_nothing) merge(lock, list, plan, {});
  }
}

MergeNeed merge_need(Relation index, MergeAppetite appetite) {
  const SegmentList list = read_segment_list(index);
  const std::vector<SegmentSize> sizes = sizes_of(list.segments);
  const MergeGoal goal = goal_for(index, list, appetite);
  if (!next_merge(sizes, goal)) return MergeNeed::None;
  return young_segment_count(sizes, goal) >= kOverdueSegments ? MergeNeed::Overdue : MergeNeed::Due;
}

}  // namespace winnow

// Carries out merges: reads published segments, writes their replacements, and swaps them in.
#pragma once

#include "am/index/merge_policy.hpp"
#include "am/index/segment_list.hpp"

namespace winnow {

// Called after each page that a merge checks or writes. It may sleep, or throw to abandon the
// merge.
using MergePacer = std::function<void()>;

// Paces a long job under the merge lock, and now and then merges the segments that have been sealed
// since it began. Nobody else can, and writers wait once too many have piled up.
class NestedMerges {
 public:
  // The job may drop or change the segments of `list` only, and keeps the last of them in the
  // current list for as long as it calls this. It reads `docs` docs.
  NestedMerges(const MergeLock& lock, const SegmentList& list, uint64_t docs, MergePacer pace);

  void operator()();

 private:
  void merge_new_segments() const;

  const MergeLock& lock_;
  Owner last_known_;
  uint64_t most_docs_;
  MergePacer pace_;
  uint64_t calls_ = 0;
  Owner seen_list_ = Owner::None;
};

// For the start of a long job. Its nested merges cannot touch the small segments that are waiting
// already, so this merges them if they are many.
void merge_backlog(const MergeLock& lock, const MergePacer& pace = {});

// Returns when the policy is content.
void run_due_merges(const MergeLock& lock, MergeAppetite appetite, const MergePacer& pace = {});

// Seals the pending list and merges down to the target, leaving no deleted doc.
void merge_completely(const MergeLock& lock);

enum class MergeNeed : uint8_t {
  None,
  Due,
  Overdue,  // so many small segments that writers should wait
};
MergeNeed merge_need(Relation index, MergeAppetite appetite);

// Writes the live docs of `inputs` to the index as about `count` segments, without publishing them.
std::vector<SegmentEntry> write_merged(Relation index, std::span<const Segment* const> inputs,
                                       uint32_t input_pages, uint32_t count,
                                       const MergePacer& pace = {});

// The most docs that a merge can take in `memory` bytes.
uint64_t most_merge_docs(size_t memory);

}  // namespace winnow

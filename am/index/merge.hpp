// Carries out merges: reads published segments, writes their replacements, and swaps them in.
#pragma once

#include "am/index/merge_policy.hpp"
#include "am/index/segment_list.hpp"

namespace winnow {

// Called after each page that a merge checks or writes. It may sleep, or throw to abandon the
// merge.
using MergePacer = std::function<void()>;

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

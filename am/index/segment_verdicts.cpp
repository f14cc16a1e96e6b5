#include "am/index/segment_verdicts.hpp"

extern "C" {
#include "utils/guc.h"
}

namespace winnow {
namespace {

// Enough for about 11 million rows, at 20 to a page.
constexpr int kMostKilobytes = 16 << 10;

// Setting up a window's verdicts costs about as much as this many lookups.
constexpr uint32_t kLookupsToKeep = 32;

// Beside this many for each kilobyte, learning everything again costs little.
constexpr uint64_t kMostLookupsWhileFull = 12'000;

int most_kilobytes = kMostKilobytes;
size_t bytes_used = 0;
uint64_t lookups_while_full = 0;

bool is_full() { return bytes_used >= size_t{1024} * most_kilobytes; }

}  // namespace

void SegmentVerdicts::change_viewpoint(const std::shared_ptr<const Viewpoint>& viewpoint) {
  if (viewpoint_ && !viewpoint->includes(*viewpoint_)) clear();
  if (!viewpoint_ || !viewpoint->equals(*viewpoint_)) ++moment_;
  viewpoint_ = viewpoint;
}

void SegmentVerdicts::clear() {
  for (const Slot& slot : windows_) bytes_used -= slot.verdicts ? slot.verdicts->memory_used() : 0;
  windows_.clear();
  dead_prefix_ = 0;
}

WindowVerdicts* SegmentVerdicts::note_lookups(DocId start, uint32_t count,
                                              PageDirectory& directory) {
  if (is_full()) {
    lookups_while_full += count;
    return nullptr;
  }
  windows_.resize((doc_count_ + kWindowDocs - 1) / kWindowDocs);
  Slot& slot = windows_[start / kWindowDocs];
  slot.lookups += count;
  if (slot.lookups < kLookupsToKeep) return nullptr;
  slot.verdicts = std::make_unique<WindowVerdicts>(directory, start, doc_count_);
  bytes_used += slot.verdicts->memory_used();
  lookups_while_full = 0;
  return slot.verdicts.get();
}

bool SegmentVerdicts::are_stale() {
  return is_full() && lookups_while_full > kMostLookupsWhileFull * most_kilobytes;
}

void register_verdict_memory() {
  DefineCustomIntVariable(
      "winnow.verdict_memory", "Lowers what a backend remembers of rows' visibility, for tests.",
      nullptr, &most_kilobytes, kMostKilobytes, 1, kMostKilobytes, PGC_SUSET,
      GUC_UNIT_KB | GUC_NO_SHOW_ALL | GUC_NOT_IN_SAMPLE, nullptr, nullptr, nullptr);
}

}  // namespace winnow

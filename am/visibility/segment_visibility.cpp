#include "am/visibility/segment_visibility.hpp"

#include <unordered_set>

extern "C" {
#include "utils/guc.h"
}

namespace winnow {
namespace {

// Enough for about 11 million rows, at 20 to a page.
constexpr int kMostKilobytes = 16 << 10;

// Setting up a window's cache costs about as much as this many lookups.
constexpr uint32_t kLookupsToKeep = 32;

// Beside this many for each kilobyte, learning everything again costs little.
constexpr uint64_t kMostLookupsWhileFull = 12'000;

int most_kilobytes = kMostKilobytes;
size_t bytes_used = 0;
uint64_t lookups_while_full = 0;

// Never destroyed, since the cache of indexes may outlast it at exit.
std::unordered_set<SegmentVisibility*>& all_segments() {
  static auto* const segments = new std::unordered_set<SegmentVisibility*>;
  return *segments;
}

bool is_full() { return bytes_used >= size_t{1024} * most_kilobytes; }

}  // namespace

SegmentVisibility::SegmentVisibility(DocId doc_count) : doc_count_(doc_count) {
  all_segments().insert(this);
}

SegmentVisibility::~SegmentVisibility() {
  clear();
  all_segments().erase(this);
}

void SegmentVisibility::change_snapshot(const std::shared_ptr<const SavedSnapshot>& snapshot) {
  if (snapshot_ && !snapshot->includes(*snapshot_)) clear();
  if (!snapshot_ || !snapshot->equals(*snapshot_)) ++generation_;
  snapshot_ = snapshot;
}

void SegmentVisibility::clear() {
  for (const Slot& slot : windows_) bytes_used -= slot.cache ? slot.cache->memory_used() : 0;
  windows_.clear();
  dead_prefix_ = 0;
}

WindowVisibility* SegmentVisibility::note_lookups(DocId start, uint32_t count,
                                                  PageDirectory& directory) {
  if (is_full()) {
    lookups_while_full += count;
    return nullptr;
  }
  windows_.resize((doc_count_ + kWindowDocs - 1) / kWindowDocs);
  Slot& slot = windows_[start / kWindowDocs];
  slot.lookups += count;
  if (slot.lookups < kLookupsToKeep) return nullptr;
  slot.cache = std::make_unique<WindowVisibility>(directory, start, doc_count_);
  bytes_used += slot.cache->memory_used();
  lookups_while_full = 0;
  return slot.cache.get();
}

void SegmentVisibility::clear_all_if_stale() {
  if (!is_full() || lookups_while_full <= kMostLookupsWhileFull * most_kilobytes) return;
  for (SegmentVisibility* segment : all_segments()) segment->clear();
}

void register_visibility_cache() {
  DefineCustomIntVariable("winnow.visibility_cache_size",
                          "Lowers what a backend remembers of rows' visibility, for tests.",
                          nullptr, &most_kilobytes, kMostKilobytes, 1, kMostKilobytes, PGC_SUSET,
                          GUC_UNIT_KB | GUC_NO_SHOW_ALL | GUC_NOT_IN_SAMPLE, nullptr, nullptr,
                          nullptr);
}

}  // namespace winnow

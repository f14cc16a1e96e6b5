#include "am/visibility/dead_segments.hpp"

#include "am/visibility/segment_visibility.hpp"

extern "C" {
#include "access/htup_details.h"
}

namespace winnow {
namespace {

// A scan's first misses are free, so that one among live rows reads no page that it does not need.
constexpr uint32_t kFreeMisses = 8;
constexpr int kPagesPerMiss = 4;

// Moves `doc` past the dead docs of one table page, and returns whether it met no others. The page
// of a doc that VACUUM has deleted may have been truncated away, so it is not read.
bool pass_dead_docs(const Segment& segment, const SegmentVisibility& cache, const HeapPages& heap,
                    DocId& doc) {
  const auto is_known_dead = [&](DocId own) {
    const WindowVisibility* const known = cache.find(window_start(own));
    return (known != nullptr && known->dead().test(own)) ||
           (segment.deleted() != nullptr && segment.deleted()->contains(own));
  };
  while (doc < segment.doc_count() && is_known_dead(doc)) ++doc;
  if (doc == segment.doc_count()) return false;

  PageDirectory directory = segment.directory();
  const uint32_t block = directory.tid(doc).block();
  check_stored(block != InvalidBlockNumber, "a doc has no valid TID");
  std::array<OffsetNumber, MaxHeapTuplesPerPage> offsets;
  uint32_t count = 0;
  for (; count < offsets.size() && doc + count < segment.doc_count(); ++count) {
    const Tid tid = directory.tid(doc + count);
    if (tid.block() != block) break;
    offsets[count] = tid.offset();
  }
  std::array<RowVisibility, MaxHeapTuplesPerPage> found;
  heap.check_rows(block, std::span(offsets).first(count), found.data());
  for (const auto [visible, is_final] : std::span(found).first(count)) {
    if ((visible || !is_final) && !is_known_dead(doc)) return false;
    ++doc;
  }
  return true;
}

}  // namespace

bool DeadSegments::contains(size_t segment) {
  SegmentVisibility* const cache = SegmentVisibility::of(*docs_, segment);
  return cache != nullptr && cache->all_dead() && cache->adopt(snapshot_.get()) &&
         cache->all_dead();
}

void DeadSegments::note_miss(size_t segment) {
  SegmentVisibility* const cache = SegmentVisibility::of(*docs_, segment);
  if (++misses_ <= kFreeMisses || segment == given_up_ || cache == nullptr ||
      !cache->adopt(snapshot_.get())) {
    return;
  }
  const HeapPages heap(snapshot_.table(), snapshot_.mvcc());
  DocId end = cache->dead_prefix();
  for (int pages = 0; pages < kPagesPerMiss && segment != given_up_; ++pages) {
    if (!pass_dead_docs(docs_->segments()[segment], *cache, heap, end)) given_up_ = segment;
  }
  cache->set_dead_prefix(end);
}

}  // namespace winnow

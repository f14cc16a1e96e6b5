#include "am/visibility/not_all_visible_pages.hpp"

#include <algorithm>
#include <bit>

#include "am/storage/block.hpp"

#include "am/index/snapshot.hpp"

extern "C" {
#include "access/visibilitymap.h"
}

namespace winnow {
namespace {

// The layout of visibilitymap.c, which pg_upgrade makes a promise: after the page header come two
// bits a table page, of which the lower says all-visible.
constexpr size_t kMapOffset = MAXALIGN(SizeOfPageHeaderData);
constexpr uint64_t kWordsPerMapPage = (BLCKSZ - kMapOffset) / sizeof(uint64_t);
constexpr uint64_t kVisibleBits = 0x5555555555555555;
static_assert(BITS_PER_HEAPBLOCK == 2 && VISIBILITYMAP_ALL_VISIBLE == 1);
static_assert(std::endian::native == std::endian::little);

// Holds nothing if the map does not reach that far.
PinnedBlock pin_map_page(Relation table, uint64_t table_page) {
  return PinnedBlock(pg_call([&] {
    Buffer buffer = InvalidBuffer;
    visibilitymap_get_status(table, static_cast<BlockNumber>(table_page), &buffer);
    return buffer;
  }));
}

}  // namespace

// As in an index-only scan, the map is read without a lock.
NotAllVisiblePages NotAllVisiblePages::read(Relation table, const IndexSnapshot& docs) {
  if (docs.segments().empty()) return {};
  Range range{UINT32_MAX, 0};
  for (size_t i = 0; i < docs.segments().size(); ++i) {
    const auto [first, last] = docs.table_pages(i);
    range = {std::min(range.first, first), std::max(range.last, last)};
  }
  return read(table, range);
}

NotAllVisiblePages NotAllVisiblePages::read(Relation table, Range range) {
  NotAllVisiblePages pages;
  const uint64_t end = range.last / kPagesPerWord + 1;
  for (uint64_t word = range.first / kPagesPerWord; word < end;) {
    const PinnedBlock map = pin_map_page(table, word * kPagesPerWord);
    if (!map) {
      pages.unmapped_ = static_cast<uint32_t>(word * kPagesPerWord);
      break;
    }
    const auto* bits = reinterpret_cast<const volatile uint64_t*>(
                           static_cast<char*>(BufferGetBlock(map.buffer())) + kMapOffset) +
                       word % kWordsPerMapPage;
    const uint64_t stop = std::min(end, (word / kWordsPerMapPage + 1) * kWordsPerMapPage);
    for (; word < stop; ++word) {
      const uint64_t not_all_visible = ~*bits++ & kVisibleBits;
      if (not_all_visible == 0) continue;
      if (pages.words_.empty()) pages.first_word_ = static_cast<uint32_t>(word);
      pages.words_.resize(word - pages.first_word_);
      pages.words_.push_back(not_all_visible);
    }
  }
  return pages;
}

uint32_t NotAllVisiblePages::first_in(Range range) const {
  const uint64_t end =
      std::min<uint64_t>(first_word_ + words_.size(), range.last / kPagesPerWord + 1);
  uint64_t found = std::max(range.first, unmapped_);
  for (uint64_t word = std::max(range.first / kPagesPerWord, first_word_); word < end; ++word) {
    const uint64_t from = std::max<uint64_t>(word * kPagesPerWord, range.first);
    const uint64_t bits = words_[word - first_word_] >> (from % kPagesPerWord * BITS_PER_HEAPBLOCK);
    if (bits == 0) continue;
    found = from + std::countr_zero(bits) / BITS_PER_HEAPBLOCK;
    break;
  }
  return found <= range.last ? static_cast<uint32_t>(found) : kNone;
}

bool NotAllVisiblePages::are_fewer(Range range, uint32_t limit) const {
  for (; limit > 0; --limit) {
    const uint32_t page = first_in(range);
    if (page == kNone) return true;
    range.first = page + 1;
  }
  return false;
}

}  // namespace winnow

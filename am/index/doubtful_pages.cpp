#include "am/index/doubtful_pages.hpp"

#include <algorithm>
#include <bit>

#include "am/storage/block.hpp"

extern "C" {
#include "access/visibilitymap.h"
}

namespace winnow {
namespace {

// The layout of visibilitymap.c, which pg_upgrade makes a promise: after the page header come two
// bits a table page, of which the lower says all-visible.
constexpr size_t kMapOffset = MAXALIGN(SizeOfPageHeaderData);
constexpr uint64_t kPagesPerWord = 64 / BITS_PER_HEAPBLOCK;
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
DoubtfulPages DoubtfulPages::read(Relation table, Range range) {
  DoubtfulPages pages;
  const uint64_t end = range.last / kPagesPerWord + 1;
  for (uint64_t word = range.first / kPagesPerWord; word < end;) {
    const PinnedBlock map = pin_map_page(table, word * kPagesPerWord);
    if (!map) {
      pages.add(word * kPagesPerWord, uint64_t{range.last} + 1 - word * kPagesPerWord);
      break;
    }
    const auto* bits = reinterpret_cast<const volatile uint64_t*>(
                           static_cast<char*>(BufferGetBlock(map.buffer())) + kMapOffset) +
                       word % kWordsPerMapPage;
    const uint64_t stop = std::min(end, (word / kWordsPerMapPage + 1) * kWordsPerMapPage);
    for (; word < stop; ++word) {
      const uint64_t doubtful = ~*bits++ & kVisibleBits;
      if (doubtful != 0) pages.add_word(word * kPagesPerWord, doubtful);
    }
  }
  return pages;
}

std::span<const DoubtfulPages::Range> DoubtfulPages::overlapping(Range range) const {
  const auto first = std::partition_point(ranges_.begin(), ranges_.end(),
                                          [&](Range own) { return own.last < range.first; });
  return {first, std::partition_point(first, ranges_.end(),
                                      [&](Range own) { return own.first <= range.last; })};
}

void DoubtfulPages::add(uint64_t first, uint64_t count) {
  const auto last = static_cast<uint32_t>(std::min<uint64_t>(first + count - 1, MaxBlockNumber));
  if (!ranges_.empty() && ranges_.back().last + uint64_t{1} == first) {
    ranges_.back().last = last;
  } else {
    ranges_.push_back({static_cast<uint32_t>(first), last});
  }
}

void DoubtfulPages::add_word(uint64_t first, uint64_t word) {
  if (word == kVisibleBits) {
    add(first, kPagesPerWord);
    return;
  }
  for (; word != 0; word &= word - 1) add(first + std::countr_zero(word) / BITS_PER_HEAPBLOCK, 1);
}

}  // namespace winnow

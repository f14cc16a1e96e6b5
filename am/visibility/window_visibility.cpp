#include "am/visibility/window_visibility.hpp"

#include <algorithm>
#include <bit>

extern "C" {
#include "access/htup_details.h"
}

namespace winnow {
namespace {

constexpr uint32_t kPagesPerWord = NotAllVisiblePages::kPagesPerWord;
// Enough for a table with one row to a page.
constexpr uint32_t kMostMapWords = kWindowDocs / kPagesPerWord + 1;

// Where the instruction may be missing, std::popcount is a call into the compiler's library.
uint32_t count_ones(uint64_t bits) {
  bits -= (bits >> 1) & 0x5555555555555555;
  bits = (bits & 0x3333333333333333) + ((bits >> 2) & 0x3333333333333333);
  return static_cast<uint32_t>(((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >>
                               56);
}

}  // namespace

WindowVisibility::WindowVisibility(PageDirectory& directory, DocId start, DocId doc_count)
    : end_(std::min(start + kWindowDocs, doc_count)) {
  for (Window* docs : {&dead_, &live_, &page_starts_, &not_all_visible_}) docs->clear(start);
  for (DocId doc = start; doc < end_; ++doc) {
    if (doc % 64 == 0) pages_before_[(doc - start) / 64] = static_cast<uint16_t>(pages_.size());
    const uint32_t block = directory.tid(doc).block();
    if (!pages_.empty() && pages_.back().block == block) continue;
    pages_.push_back({block});
    page_starts_.set(doc);
  }
  pages_.shrink_to_fit();
  first_block_ = pages_.front().block;
  consecutive_ = pages_.back().block - first_block_ + 1 == pages_.size();
  const uint32_t words = pages_.back().block / kPagesPerWord - first_block_ / kPagesPerWord + 1;
  if (words <= kMostMapWords) map_.resize(words);
}

// From one scan to the next, the map seldom changes where a given window lies.
bool WindowVisibility::keep_not_all_visible(Window& docs,
                                            const NotAllVisiblePages& not_all_visible) {
  if (map_.empty()) return false;
  bool changed = false;
  for (uint32_t number = first_block_ / kPagesPerWord; uint64_t & word : map_) {
    const uint64_t now = not_all_visible.word(number++);
    changed |= std::exchange(word, now) != now;
  }
  if (changed) find_not_all_visible_docs(not_all_visible);
  docs.intersect(not_all_visible_);
  return true;
}

void WindowVisibility::find_not_all_visible_docs(const NotAllVisiblePages& not_all_visible) {
  uint32_t page = 0;
  uint64_t bits = 0;
  for (uint32_t word = 0; word < kWindowWords; ++word) {
    bits = (bits >> 63) != 0 ? UINT64_MAX : 0;  // the last page may go on
    for (uint64_t starts = page_starts_.words[word]; starts != 0; starts &= starts - 1) {
      const uint64_t onward = UINT64_MAX << std::countr_zero(starts);
      bits = not_all_visible.contains(block_of(page++)) ? bits | onward : bits & ~onward;
    }
    not_all_visible_.words[word] = bits;
  }
}

void WindowVisibility::set_generation(uint64_t generation) {
  if (std::exchange(generation_, generation) != generation) checked_.reset();
}

// The stamps are seldom in the processor's cache.
inline uint32_t WindowVisibility::block_of(uint32_t page) const {
  return consecutive_ ? first_block_ + page : pages_[page].block;
}

inline uint32_t WindowVisibility::page_of(DocId doc) const {
  const uint32_t word = doc % kWindowDocs / 64;
  return pages_before_[word] + count_ones(page_starts_.words[word] << (63 - doc % 64)) - 1;
}

// The time goes to waiting for pages' headers, so they are all asked for before any is read.
uint32_t WindowVisibility::remove_invisible(const Window& asked, Window& window,
                                            const NotAllVisiblePages& not_all_visible,
                                            const HeapPages& heap, PageDirectory& directory) {
  std::array<DocId, kWindowDocs> docs;
  std::array<uint16_t, kWindowDocs> pages;
  const uint32_t asked_count = asked.to_docs(docs.data());
  for (uint32_t i = 0; i < asked_count; ++i) pages[i] = static_cast<uint16_t>(page_of(docs[i]));

  // No branch could predict which docs stay.
  uint32_t count = 0;
  for (uint32_t i = 0; i < asked_count; ++i) {
    const DocId doc = docs[count] = docs[i];
    const uint16_t page = pages[count] = pages[i];
    const uint32_t known = uint32_t{checked_[page]} & uint32_t{live_.test(doc)};
    count += uint32_t{not_all_visible.contains(block_of(page))} & ~known;
  }
  for (uint32_t i = 0; i < count; ++i) HeapPages::prefetch(pages_[pages[i]]);

  uint32_t fetches = 0;
  bool all_live = true;
  for (uint32_t i = 0; i < count; ++i) {
    all_live = all_live && live_.test(docs[i]);
    if (i + 1 < count && pages[i + 1] == pages[i]) continue;
    if (!all_live || !heap.is_unchanged(pages_[pages[i]])) {
      fetches += read_page(docs[i], window, heap, directory);
    }
    checked_.set(pages[i]);
    all_live = true;
  }
  return fetches;
}

// Checks the window's docs on the page of `doc`. A page that is needed a second time is likely to
// be needed again, so then it checks the others too.
uint32_t WindowVisibility::read_page(DocId doc, Window& window, const HeapPages& heap,
                                     PageDirectory& directory) {
  PageStamp& stamp = pages_[page_of(doc)];
  const bool checks_all = stamp.buffer != InvalidBuffer && heap.are_logged();
  DocId first = doc;
  DocId end = doc + 1;
  while (!page_starts_.test(first)) --first;
  while (end < end_ && !page_starts_.test(end)) ++end;
  check_stored(end - first <= MaxHeapTuplesPerPage && stamp.block != InvalidBlockNumber,
               "a segment has rows that no table page can hold");

  // The directory may read a page, which is not done under the lock.
  std::array<DocId, MaxHeapTuplesPerPage> docs;
  std::array<OffsetNumber, MaxHeapTuplesPerPage> offsets;
  uint32_t count = 0;
  for (doc = first; doc < end; ++doc) {
    if (dead_.test(doc) || !(checks_all || window.test(doc))) continue;
    docs[count] = doc;
    offsets[count++] = directory.tid(doc).offset();
  }

  std::array<RowVisibility, MaxHeapTuplesPerPage> rows;
  stamp = heap.check_rows(stamp.block, std::span(offsets).first(count), rows.data());
  for (doc = first; doc < end; ++doc) live_.reset(doc);
  for (uint32_t i = 0; i < count; ++i) {
    const auto [visible, is_final] = rows[i];
    if (!visible) window.reset(docs[i]);
    if (!is_final) continue;
    if (!visible) {
      dead_.set(docs[i]);
      ++dead_count_;
    } else if (heap.are_logged()) {
      live_.set(docs[i]);
    }
  }
  return count;
}

}  // namespace winnow

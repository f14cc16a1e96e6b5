// What a backend has learnt from the table about one window of a segment's docs.
#pragma once

#include <bitset>
#include <vector>

#include "am/visibility/heap_pages.hpp"
#include "am/visibility/not_all_visible_pages.hpp"
#include "columnar/page_directory.hpp"

namespace winnow {

// Its owner sees to it that no snapshot is told what a later one saw.
class WindowVisibility {
 public:
  WindowVisibility(PageDirectory& directory, DocId start, DocId doc_count);

  const Window& dead() const { return dead_; }
  bool is_mostly_dead() const { return dead_count_ > (end_ - dead_.start) / 4 * 3; }
  size_t memory_used() const {
    return sizeof *this + pages_.capacity() * sizeof(PageStamp) + map_.size() * sizeof(uint64_t);
  }

  // Clears the docs that are not on not-all-visible pages. Returns false, having cleared none, if
  // the window's pages lie too far apart.
  bool keep_not_all_visible(Window& docs, const NotAllVisiblePages& not_all_visible);

  // Pages that were found unchanged in another generation have to be checked again.
  void set_generation(uint64_t generation);

  // Clears in `window` those of the docs `asked` that lie on not-all-visible pages and are not
  // visible. None of them is among dead(). Returns how many docs it looked up in the table.
  uint32_t remove_invisible(const Window& asked, Window& window,
                            const NotAllVisiblePages& not_all_visible, const HeapPages& heap,
                            PageDirectory& directory);

 private:
  uint32_t page_of(DocId doc) const;
  uint32_t block_of(uint32_t page) const;
  void find_not_all_visible_docs(const NotAllVisiblePages& not_all_visible);
  uint32_t read_page(DocId doc, Window& window, const HeapPages& heap, PageDirectory& directory);

  Window dead_;
  Window live_;                                      // as of the stamp of each one's page
  Window page_starts_;                               // the first doc of each of `pages_`
  std::array<uint16_t, kWindowWords> pages_before_;  // each word of `page_starts_`
  std::vector<PageStamp> pages_;
  std::vector<uint64_t>
      map_;  // the last scan's words of not-all-visible pages, from `first_block_` on
  Window not_all_visible_;            // the docs on those pages
  std::bitset<kWindowDocs> checked_;  // the pages whose live docs hold in this generation
  uint64_t generation_ = 0;
  uint32_t dead_count_ = 0;
  uint32_t first_block_;
  bool consecutive_;
  DocId end_;
};

}  // namespace winnow

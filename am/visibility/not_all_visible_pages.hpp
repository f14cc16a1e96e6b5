// A copy of the visibility map: the table's pages that it did not show as all-visible.
#pragma once

#include <vector>

#include "am/pg/boundary.hpp"

extern "C" {
#include "utils/relcache.h"
}

namespace winnow {

class IndexSnapshot;

class NotAllVisiblePages {
 public:
  // Both ends are included.
  struct Range {
    uint32_t first;
    uint32_t last;
  };

  static constexpr uint32_t kNone = UINT32_MAX;
  static constexpr uint32_t kPagesPerWord = 32;

  static NotAllVisiblePages all() {
    NotAllVisiblePages pages;
    pages.unmapped_ = 0;
    return pages;
  }

  // Knows nothing about the pages outside `range`.
  static NotAllVisiblePages read(Relation table, Range range);

  // The same for the pages of those docs.
  static NotAllVisiblePages read(Relation table, const IndexSnapshot& docs);

  bool contains(uint32_t page) const {
    const uint32_t word = page / kPagesPerWord - first_word_;
    if (word >= words_.size()) return page >= unmapped_;
    return ((words_[word] >> (page % kPagesPerWord * 2)) & 1) != 0;
  }

  // Its members among the `number`-th kPagesPerWord pages, for comparing two copies.
  uint64_t word(uint32_t number) const {
    if (number - first_word_ < words_.size()) return words_[number - first_word_];
    return number * kPagesPerWord >= unmapped_ ? UINT64_MAX : 0;
  }

  // The first in `range`, or kNone.
  uint32_t first_in(Range range) const;

  // Whether `range` has fewer than `limit`.
  bool are_fewer(Range range, uint32_t limit) const;

 private:
  // Laid out as in the map, from the first word that has a member to the last.
  std::vector<uint64_t> words_;
  uint32_t first_word_ = 0;
  uint32_t unmapped_ = kNone;  // all pages from here on are members; it lies past the words
};

}  // namespace winnow

// A copy of the visibility map: the table's pages that it did not show as all-visible.
#pragma once

#include <span>
#include <vector>

#include "am/pg/boundary.hpp"

extern "C" {
#include "utils/relcache.h"
}

namespace winnow {

class DoubtfulPages {
 public:
  // Both ends are included.
  struct Range {
    uint32_t first;
    uint32_t last;
  };

  static DoubtfulPages all() { return DoubtfulPages({{0, UINT32_MAX - 1}}); }

  // Knows nothing about the pages outside `range`.
  static DoubtfulPages read(Relation table, Range range);

  DoubtfulPages() = default;

  // The ranges that have a page in `range`, in order.
  std::span<const Range> overlapping(Range range) const;

 private:
  explicit DoubtfulPages(std::vector<Range> ranges) : ranges_(std::move(ranges)) {}

  void add(uint64_t first, uint64_t count);
  void add_word(uint64_t first, uint64_t word);

  std::vector<Range> ranges_;
};

}  // namespace winnow

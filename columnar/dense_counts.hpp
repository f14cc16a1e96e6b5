// Counts the docs with each value of a column whose range is short: a cell for each value, indexed
// by the packed codes as they are.
#pragma once

#include <span>
#include <vector>

#include "columnar/column.hpp"

namespace winnow {

class DenseCounts {
 public:
  static bool fits(const ColumnTop& top, size_t max_cells) {
    return top.min <= top.max && distance(top.min, top.max) < max_cells;
  }

  explicit DenseCounts(const ColumnTop& top)
      : min_(top.min), span_(distance(top.min, top.max)), cells_(span_ + 1 + 2 * kMargin) {}

  // The docs ascend.
  void add(Column& column, std::span<const DocId> docs);
  void add(std::optional<int64_t> value, uint32_t docs) {
    (value ? cells_[position_of(*value)] : nulls_) += docs;
  }

  // Calls visit(value, count) for each value that has a doc: in ascending order, then NULL.
  template <class Visit>
  void for_each(Visit visit) const {
    std::array<uint32_t, kCellsAtOnce> used;
    for (size_t first = 0; first <= span_; first += kCellsAtOnce) {
      for (const uint32_t at : std::span(used).first(list_used(first, used.data()))) {
        const auto value = static_cast<int64_t>(static_cast<uint64_t>(min_) + first + at);
        visit(std::optional(value), cells_[kMargin + first + at]);
      }
    }
    if (nulls_ > 0) visit(std::optional<int64_t>(), nulls_);
  }

  size_t memory_used() const { return cells_.capacity() * sizeof(uint32_t); }

 private:
  // Room at both ends for the codes of outliers and NULL.
  static constexpr size_t kMargin = ZoneEncoding::kMaxOutliers + 1;
  static constexpr size_t kCellsAtOnce = 2048;

  static uint64_t distance(int64_t from, int64_t to) {
    return static_cast<uint64_t>(to) - static_cast<uint64_t>(from);
  }
  size_t position_of(int64_t value) const {
    check_stored(distance(min_, value) <= span_, "a column has a value outside its bounds");
    return kMargin + distance(min_, value);
  }
  size_t list_used(size_t first, uint32_t* out) const;
  void add_codes(const Column::OpenPiece& piece, std::span<const DocId> docs);
  void add_values(const Column::OpenPiece& piece, std::span<const DocId> docs);

  int64_t min_;
  uint64_t span_;
  std::vector<uint32_t> cells_;
  uint32_t nulls_ = 0;
};

}  // namespace winnow

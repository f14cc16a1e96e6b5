#include "columnar/integer_set.hpp"

#include <bit>

#include "columnar/value_test.hpp"

namespace winnow {
namespace {

// Clearing this many words for each member costs far less than sorting the members would.
constexpr uint64_t kWordsPerMember = 8;
constexpr uint64_t kFreeWords = 1024;

class DocsWithValues final : public DocSet {
 public:
  DocsWithValues(Column column, const IntegerSet& values)
      : column_(std::move(column)), values_(values) {}

  void restrict(Window& window) override {
    if (!enter_zone(window.start)) return window.clear(window.start);
    keep_values_where(column_, window,
                      [slice = zone_values_](int64_t value) { return slice.contains(value); });
  }

  bool contains(DocId doc) override {
    if (!enter_zone(doc)) return false;
    const std::optional<int64_t> value = column_.get(doc);
    return value && zone_values_.contains(*value);
  }

  DocId next_candidate(DocId from) override {
    for (; from < column_.top().doc_count; from = window_start(from) + kZoneDocs) {
      if (enter_zone(from)) return from;
    }
    return kNoDoc;
  }

  uint64_t cost() const override { return cost_of_testing_values(column_.top()); }

 private:
  // False if the zone map rules out every doc.
  bool enter_zone(DocId doc) {
    if (window_start(doc) != zone_start_) {
      const Zone& zone = column_.zone_of(doc);
      zone_start_ = window_start(doc);
      zone_values_ = values_.slice(zone.min, zone.max);
      zone_may_match_ = !zone_values_.empty();
    }
    return zone_may_match_;
  }

  Column column_;
  const IntegerSet& values_;
  DocId zone_start_ = kNoDoc;
  IntegerSet::Slice zone_values_;
  bool zone_may_match_ = false;
};

// False if that makes more than `most`.
bool append_range(std::vector<IntegerRange>& ranges, IntegerRange range, size_t most) {
  if (!ranges.empty() && ranges.back().high + 1 == range.low) {
    ranges.back().high = range.high;
  } else {
    ranges.push_back(range);
  }
  return ranges.size() <= most;
}

}  // namespace

void IntegerSet::add_to_list(int64_t value) {
  bounds_ = {std::min(bounds_.low, value), std::max(bounds_.high, value)};
  listed_.push_back(value);
  if (listed_.size() < next_try_) return;
  try_bitmap();
  // Extending the bitmap may copy it, so it waits for as many values as it has words.
  next_try_ = std::max({next_try_, 2 * listed_.size(), words_.size()});
}

void IntegerSet::try_bitmap() {
  if (listed_.empty()) return;
  const int64_t first = bounds_.low >> 6;
  const auto size = static_cast<uint64_t>((bounds_.high >> 6) - first + 1);
  if (size > kFreeWords + kWordsPerMember * added_ || size > max_bytes_ / sizeof(uint64_t)) return;

  if (!words_.empty()) words_.insert(words_.begin(), first_word_ - first, 0);
  words_.resize(size);
  first_word_ = first;
  for (const int64_t value : listed_) words_[(value >> 6) - first] |= uint64_t{1} << (value & 63);
  listed_.clear();
  sorted_ = 0;
  bounds_ = {first * 64, bounds_.high | 63};
}

void IntegerSet::finish() {
  try_bitmap();
  const auto unsorted = listed_.begin() + static_cast<ptrdiff_t>(sorted_);
  if (!std::is_sorted(unsorted, listed_.end())) std::sort(unsorted, listed_.end());
  std::inplace_merge(listed_.begin(), unsorted, listed_.end());
  listed_.erase(std::unique(listed_.begin(), listed_.end()), listed_.end());
  sorted_ = listed_.size();
}

IntegerSet::Slice IntegerSet::slice(int64_t min, int64_t max) const {
  if (min > max) return {};
  const auto first = std::lower_bound(listed_.begin(), listed_.end(), min);
  Slice slice{.listed = {first, std::upper_bound(first, listed_.end(), max)}};
  slice.first_word = std::max(first_word_, min >> 6);
  const int64_t end_word = std::min(first_word_ + std::ssize(words_), (max >> 6) + 1);
  if (slice.first_word < end_word) {
    slice.words =
        std::span(words_).subspan(slice.first_word - first_word_, end_word - slice.first_word);
  }
  return slice;
}

std::optional<std::vector<IntegerRange>> IntegerSet::as_ranges(size_t most) const {
  if (!words_.empty() && !listed_.empty()) return std::nullopt;
  std::vector<IntegerRange> ranges;
  for (const int64_t value : listed_) {
    if (!append_range(ranges, {value, value}, most)) return std::nullopt;
  }
  for (int64_t at = 0; at < std::ssize(words_); ++at) {
    for (uint64_t bits = words_[at]; bits != 0;) {
      const int skipped = std::countr_zero(bits);
      const int64_t low = (first_word_ + at) * 64 + skipped;
      if (!append_range(ranges, {low, low + (std::countr_one(bits >> skipped) - 1)}, most)) {
        return std::nullopt;
      }
      bits &= bits + (uint64_t{1} << skipped);  // the carry clears the lowest run of ones
    }
  }
  return ranges;
}

DocSetPtr docs_with_values(Column column, const IntegerSet& values) {
  if (values.slice(column.top().min, column.top().max).empty()) return nullptr;
  return std::make_unique<DocsWithValues>(std::move(column), values);
}

}  // namespace winnow

#include "columnar/buckets.hpp"

#include <algorithm>

namespace winnow {
namespace {

// With more buckets than this, few are met twice and remembering them is no help.
constexpr size_t kMaxIntervals = 16384;

constexpr size_t kSampleValues = 16;

}  // namespace

const Buckets::Interval* Buckets::find(int64_t value) const {
  if (intervals_.empty() || value > intervals_.back().high) return nullptr;
  const Interval* at = intervals_.data();
  for (size_t count = intervals_.size(); count > 1; count -= count / 2) {
    at += at[count / 2].low <= value ? count / 2 : 0;
  }
  return at->low <= value && value <= at->high ? at : nullptr;
}

// `values` ascend, and `first` and `last` are the labels of their ends.
void Buckets::bisect(std::span<const int64_t> values, Label first, Label last) {
  if (first == last) {
    intervals_.push_back({values.front(), values.back(), values.front(), first, lessons_});
  } else if (values.size() == 2) {
    bisect(values.first(1), first, first);
    bisect(values.last(1), last, last);
  } else {
    const size_t middle = values.size() / 2;
    const Label label = label_of_(values[middle]);
    bisect(values.first(middle + 1), first, label);
    bisect(values.subspan(middle), label, last);
  }
}

void Buckets::learn(std::vector<int64_t>& values) {
  if (!std::is_sorted(values.begin(), values.end())) std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
  ++lessons_;
  const auto known = std::ssize(intervals_);
  bisect(values, label_of_(values.front()), label_of_(values.back()));

  // Only the intervals from the one before the lowest new value on can change.
  const auto by_low = [](const Interval& a, const Interval& b) { return a.low < b.low; };
  const auto learned = intervals_.begin() + known;
  auto kept = std::lower_bound(intervals_.begin(), learned, *learned, by_low);
  std::inplace_merge(kept, learned, intervals_.end(), by_low);
  if (kept != intervals_.begin()) --kept;
  for (auto next = kept + 1; next != intervals_.end(); ++next) {
    if (next->label == kept->label) {
      kept->high = std::max(kept->high, next->high);
      if (next->lesson < kept->lesson) {
        kept->representative = next->representative;
        kept->lesson = next->lesson;
      }
    } else {
      *++kept = *next;
    }
  }
  intervals_.erase(kept + 1, intervals_.end());
}

void Buckets::replace(std::span<int64_t> values, const bool* is_null) {
  if (intervals_.size() > kMaxIntervals) intervals_.clear();
  std::vector<int64_t> unknown;
  const auto replace_known = [&] {
    const Interval* interval = nullptr;
    for (size_t i = 0; i < values.size(); ++i) {
      if (is_null[i]) continue;
      if (interval == nullptr || values[i] < interval->low || values[i] > interval->high) {
        interval = find(values[i]);
      }
      if (interval != nullptr) {
        values[i] = interval->representative;
      } else {
        unknown.push_back(values[i]);
      }
    }
  };

  // A sample usually settles most of the values, which then need no sorting.
  const size_t stride = std::max(values.size() / kSampleValues, size_t{1});
  for (size_t left = values.size(); left > 0; left -= std::min(left, stride)) {
    if (!is_null[left - 1] && find(values[left - 1]) == nullptr)
      unknown.push_back(values[left - 1]);
  }
  if (!unknown.empty()) learn(unknown);
  unknown.clear();

  replace_known();
  if (unknown.empty()) return;
  learn(unknown);
  replace_known();
}

}  // namespace winnow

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

// Some value between the ends. If the last bucket's floor is right, two splits isolate its start.
size_t Buckets::split_of(std::span<const int64_t> values, Label last) const {
  if (!floors_.contain(last.first) || last.first <= values.front()) return values.size() / 2;
  const size_t first_in_last =
      std::lower_bound(values.begin(), values.end(), last.first) - values.begin();
  return std::min(first_in_last, values.size() - 2);
}

// `values` ascend, and `first` and `last` are the labels of their ends. The intervals descend.
void Buckets::bisect(std::span<const int64_t> values, Label first, Label last) {
  while (first != last && values.size() > 2) {
    const size_t split = split_of(values, last);
    const Label label = label_of_(values[split]);
    bisect(values.subspan(split), label, last);
    values = values.first(split + 1);
    last = label;
  }
  if (first != last) {
    intervals_.push_back({values.back(), values.back(), values.back(), last, lessons_});
    values = values.first(1);
  }
  intervals_.push_back({values.front(), values.back(), values.front(), first, lessons_});
}

void Buckets::learn(std::vector<int64_t>& values) {
  if (!std::is_sorted(values.begin(), values.end())) std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
  ++lessons_;
  const auto known = std::ssize(intervals_);
  const Label first = label_of_(values.front());
  bisect(values, first, values.size() == 1 ? first : label_of_(values.back()));
  std::reverse(intervals_.begin() + known, intervals_.end());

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
    note_width(*kept);
  }
  intervals_.erase(kept + 1, intervals_.end());
  note_width(intervals_.back());
}

void Buckets::note_width(const Interval& interval) {
  if (floors_.contain(interval.low) && floors_.contain(interval.high)) {
    widest_ = std::max(widest_, interval.high - interval.low);
  }
}

const Buckets::Interval& Buckets::find_or_ask(int64_t value) {
  if (const Interval* known = find(value)) return *known;
  const Label label = label_of_(value);
  auto at = std::partition_point(intervals_.begin(), intervals_.end(),
                                 [value](const Interval& other) { return other.high < value; });
  if (at != intervals_.begin() && at[-1].label == label) {
    (--at)->high = value;
  } else if (at != intervals_.end() && at->label == label) {
    at->low = value;
  } else {
    at = intervals_.insert(at, {value, value, value, label, ++lessons_});
  }
  note_width(*at);
  return *at;
}

// Walks down from floor to floor.
std::span<const Buckets::Interval> Buckets::cover(int64_t low, int64_t high, uint32_t most) {
  if (const Interval* known = find(low); known != nullptr && high <= known->high) return {known, 1};
  if (!floors_.contain(low) || !floors_.contain(high) || widest_ == 0 ||
      (high - low) / widest_ + 2 > most || intervals_.size() > kMaxIntervals) {
    return {};
  }
  for (size_t count = 1; count <= most; ++count) {
    const Interval* interval = &find_or_ask(high);
    const int64_t floor = std::max(interval->label.first, low);
    if (floor < interval->low) {
      find_or_ask(floor);
      interval = find(high);
      if (interval->low > floor) break;
    }
    if (interval->low <= low) return {interval, count};
    high = interval->low - 1;
  }
  return {};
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
  for (size_t i = (values.size() - 1) % stride; i < values.size(); i += stride) {
    if (!is_null[i] && find(values[i]) == nullptr) unknown.push_back(values[i]);
  }
  if (!unknown.empty()) learn(unknown);
  unknown.clear();

  replace_known();
  if (unknown.empty()) return;
  learn(unknown);
  replace_known();
}

}  // namespace winnow

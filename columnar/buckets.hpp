// Groups integers by a costly function whose equal results are contiguous, such as a timestamp's
// month. It learns each bucket's extent by bisection, so it asks about few values.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

namespace winnow {

class Buckets {
 public:
  // If two values have the same label, every value between them must have it too.
  using Label = std::pair<int64_t, int64_t>;

  // Where a label's first part is likely the lowest value of its bucket, which saves the bisection,
  // and where the function cannot fail once it has labelled any value. It is asked about nothing
  // outside [low, high] but the values that replace() is given.
  struct Floors {
    int64_t low = 0;
    int64_t high = -1;

    bool contain(int64_t value) const { return low <= value && value <= high; }
  };

  struct Interval {
    int64_t low;
    int64_t high;
    int64_t representative;
    Label label;
    size_t lesson;  // when the representative was found
  };

  Buckets(std::function<Label(int64_t)> label_of, Floors floors)
      : label_of_(std::move(label_of)), floors_(floors) {}

  // Replaces each value that is not NULL by one with the same label: always the same one, unless
  // there are too many buckets to remember.
  void replace(std::span<int64_t> values, const bool* is_null);

  // At most `most` intervals that have every value in [low, high], valid until the next call.
  // None if they are more, or not cheap to learn.
  std::span<const Interval> cover(int64_t low, int64_t high, uint32_t most);

 private:
  const Interval* find(int64_t value) const;
  const Interval& find_or_ask(int64_t value);
  void note_width(const Interval& interval);
  void learn(std::vector<int64_t>& values);
  void bisect(std::span<const int64_t> values, Label first, Label last);
  size_t split_of(std::span<const int64_t> values, Label last) const;

  std::function<Label(int64_t)> label_of_;
  Floors floors_;
  std::vector<Interval> intervals_;  // sorted and disjoint
  size_t lessons_ = 0;
  int64_t widest_ = 0;  // of the intervals among the floors
};

}  // namespace winnow

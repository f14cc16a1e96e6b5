// Groups integers by a costly function whose equal results are contiguous, such as a timestamp's
// month. It learns each bucket's extent by bisection, so it asks about few values, and about none
// that it was not given.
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

  explicit Buckets(std::function<Label(int64_t)> label_of) : label_of_(std::move(label_of)) {}

  // Replaces each value that is not NULL by one with the same label: always the same one, unless
  // there are too many buckets to remember.
  void replace(std::span<int64_t> values, const bool* is_null);

 private:
  struct Interval {
    int64_t low;
    int64_t high;
    int64_t representative;
    Label label;
    size_t lesson;  // which call of learn() found the representative
  };

  const Interval* find(int64_t value) const;
  void learn(std::vector<int64_t>& values);
  void bisect(std::span<const int64_t> values, Label first, Label last);

  std::function<Label(int64_t)> label_of_;
  std::vector<Interval> intervals_;  // sorted and disjoint
  size_t lessons_ = 0;
};

}  // namespace winnow

// Applies a TestSpec to one segment's docs.
#pragma once

#include <vector>

#include "columnar/group_table.hpp"
#include "executor/aggregate/segment_values.hpp"

namespace winnow {

class ValueTest {
 public:
  // Both must outlive it.
  ValueTest(const KeySpec& condition, SegmentValues& values);

  // Clears the bits of the docs for which the condition is not true. It resets the node's
  // per-tuple memory.
  void restrict(Window& window);

 private:
  void forget();

  const KeySpec* condition_;
  SegmentValues* values_;
  Column column_;
  std::optional<Buckets> buckets_;
  GroupTable seen_;
  std::vector<uint8_t> holds_;  // for each value that was seen
};

}  // namespace winnow

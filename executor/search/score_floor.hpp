// Lets the scans of a table's partitions skip the hits that another partition has already beaten.
//
// Where a query returns the k best rows of one table, no row matters that scores less than k
// others. So each scan reports its first hits, and the next starts from the k-th best score so far
// instead of from zero. A scan then ends early, which only a reader that went past the LIMIT could
// notice.
#pragma once

#include <functional>
#include <queue>

#include "executor/search/ordering.hpp"

extern "C" {
#include "nodes/execnodes.h"
}

namespace winnow {

class ScoreFloor {
 public:
  // The first scan to ask makes it. `rows` is at least the LIMIT plus the OFFSET.
  static ScoreFloor& of(EState* executor, int id, uint64_t rows);

  explicit ScoreFloor(uint64_t rows) : rows_(rows) {}

  // A hit that ties with it may still be wanted.
  float value() const { return !is_abandoned_ && best_.size() == rows_ ? best_.top() : 0; }

  // It must be a row of the query.
  void add(const Hit& hit);

  // For good, once a scan runs again: it might then find other rows, or report the same ones twice.
  void abandon() { is_abandoned_ = true; }

 private:
  uint64_t rows_;
  std::priority_queue<float, std::vector<float>, std::greater<>> best_;
  bool is_abandoned_ = false;
};

}  // namespace winnow

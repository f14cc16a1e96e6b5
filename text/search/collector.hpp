// Where a ranked search sends its hits.
#pragma once

#include <cstdint>

#include "columnar/doc_set.hpp"

namespace winnow {

enum class TopKAlgorithm : uint8_t { Auto, BlockMaxWand, MaxScore, Exhaustive };

class Collector {
 public:
  Collector() = default;
  Collector(const Collector&) = delete;
  Collector& operator=(const Collector&) = delete;
  virtual ~Collector() = default;

  // Called only with score >= threshold().
  virtual void collect(DocId doc, float score) = 0;

  // The lowest score that is still of interest. A collector to which a tie is no use sets the next
  // float above its k-th score.
  float threshold() const { return threshold_; }

 protected:
  // While a segment is being ranked the threshold may only rise.
  void set_threshold(float threshold) { threshold_ = threshold; }

 private:
  float threshold_ = 0;
};

}  // namespace winnow

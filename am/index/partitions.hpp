// Splits the output of a merge into parts of about equal size, by table page or by a field's value.
// This is portable code.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "am/segment/merger.hpp"

namespace winnow {

class Partitions {
 public:
  // Docs with equal keys stay together, so there may be fewer parts than `wanted`. NULLs go in the
  // first. The inputs must outlive this.
  Partitions(std::span<const Segment* const> inputs, std::optional<FieldId> field, uint32_t wanted);

  size_t count() const { return count_; }

  // Writes nothing for a part that has no live doc.
  std::optional<SegmentSummary> merge(size_t part, PageSink& sink) const;

 private:
  std::span<const Segment* const> inputs_;
  std::optional<FieldId> field_;
  size_t count_ = 1;
  // For each input, the least key of each part after the first, as that input stores it.
  std::vector<std::vector<int64_t>> bounds_;
};

}  // namespace winnow

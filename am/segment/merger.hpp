// Streams segments into a new one.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "am/segment/segment.hpp"
#include "am/segment/summary.hpp"

namespace winnow {

// A merge needs this much memory for each doc of its inputs, and nothing that grows with their
// text.
inline constexpr size_t kMergeBytesPerDoc = 28;

// Chooses the docs of one output, so that several merges of the same inputs can partition them.
using MergeSelection = std::function<bool(size_t input, DocId doc, Tid tid)>;

// Writes the selected docs that are not deleted. With none, it writes no page and returns nothing.
std::optional<SegmentSummary> merge_segments(std::span<const Segment* const> inputs,
                                             const MergeSelection& selected, PageSink& sink);

}  // namespace winnow

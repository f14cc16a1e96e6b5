// Ranks a search for typed words in up to four passes: the scores that only exact words reach, then
// those of common completions, those of one edit, and the rest. Where the first hits fill the top
// k, no typo is ever looked for.
#pragma once

#include <functional>

#include "am/segment/ranking.hpp"

namespace winnow {

// As rank_docs(). Each pass starts again at the first doc, and so asks for a collector of its own.
void rank_in_bands(const Segment& segment, const Filter& filter, const WeightedQuery& query,
                   TopKAlgorithm algorithm,
                   const std::function<SegmentCollector&()>& next_collector,
                   DocSet* matches = nullptr);

}  // namespace winnow

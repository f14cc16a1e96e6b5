// Estimates the share of an index's docs that pass a filter, from dictionaries and quantiles.
#pragma once

#include <optional>

#include "am/segment/filter.hpp"
#include "planner/filter/usable_index.hpp"

namespace winnow {

// Asks the largest segments, each of which costs a dictionary lookup for each term. The share is
// never 0. Nothing for an empty index, or where the planner runs without a snapshot.
std::optional<Selectivity> share_of_docs(const UsableIndex& index, const Filter& filter,
                                         size_t max_segments);

}  // namespace winnow

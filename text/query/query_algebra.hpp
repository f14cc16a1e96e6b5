// Combines analysed queries into as flat a tree as means the same.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "text/query/query.hpp"

namespace winnow {

// `optional` adds to the score only. With nothing required, the exclusions apply to every text.
Query all_of(std::vector<Query> required, std::vector<Query> optional = {},
             std::vector<Query> excluded = {});

// All of them, where those that only exclude become exclusions from the others.
Query each_of(std::vector<Query> queries);

Query at_least(uint32_t count, std::vector<Query> choices);

inline Query any_of(std::vector<Query> choices) { return at_least(1, std::move(choices)); }

Query best_of(std::vector<Query> choices);

}  // namespace winnow

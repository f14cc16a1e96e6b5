// Finds the words of a phrase that may come in any order, in the positions of its terms.
//
// A word is a run of terms that must be as far apart as their offsets say. No two words may share a
// position, and at most `distance` positions between the first and the last belong to none of them.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "text/query/query.hpp"

namespace winnow {

// Takes what phrase.hpp's functions do, and calls `found` as for_each_phrase() calls `visit`, until
// it returns false.
void find_near(std::span<const std::span<const uint32_t>> positions,
               std::span<const PhraseTerm> terms, uint32_t distance,
               const std::function<bool(std::span<const uint32_t>)>& found);

}  // namespace winnow

// Finds a phrase in the positions of its terms, for a row and for an index alike.
//
// The terms must come in order, no closer together than their offsets say, with at most `slop`
// further positions between the first and the last. A token that covers several positions counts
// as one. positions[i] has the sorted entries (see token.hpp) of terms[i], and may repeat one.
// Offsets never decrease. Nothing here allocates, unless the words may come in any order
// (near.hpp).
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "text/query/query.hpp"

namespace winnow {

inline constexpr size_t kMaxPhraseTerms = 1024;

// How many distinct positions the phrase starts at, but no more than its rarest term's frequency.
uint32_t phrase_frequency(std::span<const std::span<const uint32_t>> positions,
                          std::span<const PhraseTerm> terms, uint32_t slop);

bool has_phrase(std::span<const std::span<const uint32_t>> positions,
                std::span<const PhraseTerm> terms, uint32_t slop);

// Calls `visit` with an index into each term's positions, for the tightest occurrence at each
// start.
void for_each_phrase(std::span<const std::span<const uint32_t>> positions,
                     std::span<const PhraseTerm> terms, uint32_t slop,
                     const std::function<void(std::span<const uint32_t>)>& visit);

}  // namespace winnow

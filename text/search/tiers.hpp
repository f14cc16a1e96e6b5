// How the readings of a typed word score: the word itself above any completion, that above any word
// with a typo, and so on for each edit, whatever the lengths and frequencies.
//
// Each tier has a range of scores to itself. The exact word adds its BM25 to the tier's lift. In
// the other tiers a term that is twice as common always wins, and BM25 decides among the rest.
#pragma once

#include <algorithm>
#include <array>
#include <bitset>

#include "text/query/automaton.hpp"
#include "text/query/query.hpp"

namespace winnow {

struct Tiers {
  static constexpr size_t kCount = Query::kTypo + kMaxEditDistance;
  using Used = std::bitset<kCount>;

  static size_t of(const Query& reading, uint32_t edits) {
    return std::min<size_t>(reading.tier + std::max(edits, 1U) - 1, kCount - 1);
  }

  static Used used_by(const Query& word) {
    Used used;
    for (const Query& reading : word.should) {
      const uint32_t most = reading.kind == Query::Kind::Fuzzy ? reading.distance : 0;
      for (uint32_t edits = 0; edits <= most; ++edits) used.set(of(reading, edits));
    }
    return used;
  }

  // Completions get a range of `span`, and each tier after them half as much. `gap` lies between.
  Tiers(Used used, double span, double gap) {
    for (size_t tier = kCount - 1; tier > Query::kExact; --tier) {
      spans[tier] = span / (1U << (tier - Query::kCompletion));
      lifts[tier - 1] = lifts[tier] + (used[tier] ? spans[tier] + gap : 0);
    }
  }

  bool operator==(const Tiers&) const = default;

  std::array<double, kCount> lifts{};
  std::array<double, kCount> spans{};
};

}  // namespace winnow

// The ways to go through an index once, giving a sink the hits that follow `after`, if there is
// one.
#pragma once

#include "executor/search/search.hpp"

namespace winnow {

// Chooses among the ways.
void collect_hits(const Search& search, const Hit* after, HitSink& sink);

// For a first key that is an Integer field in its stored order, and a sink that is bounded.
void collect_hits_by_zone(const Search& search, const Hit* after, HitSink& sink);

}  // namespace winnow

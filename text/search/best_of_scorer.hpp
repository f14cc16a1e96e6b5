// Scores a doc as the best of several scorers does.
#pragma once

#include <functional>
#include <vector>

#include "text/search/scorer.hpp"

namespace winnow {

// Null for no scorers. It may leave out the scores below `least_wanted()`.
ScorerPtr best_of(std::vector<ScorerPtr> scorers, std::function<double()> least_wanted = {});

}  // namespace winnow

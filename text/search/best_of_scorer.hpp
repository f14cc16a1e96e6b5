// Scores a doc as the best of several scorers does.
#pragma once

#include <vector>

#include "text/search/scorer.hpp"

namespace winnow {

// Null for no scorers.
ScorerPtr best_of(std::vector<ScorerPtr> scorers);

}  // namespace winnow

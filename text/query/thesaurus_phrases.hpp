// A thesaurus must see the words of its phrase together, although a search box has them one by one.
#pragma once

#include <deque>
#include <vector>

#include "text/analysis/analyzer.hpp"
#include "text/query/expression.hpp"

namespace winnow {

// `nodes` are the members of an And. The words of a phrase may also be apart in a text, so they are
// replaced by an Or of both, which lives in `made`.
void join_thesaurus_phrases(Analyzer& analyzer, std::vector<const Expression*>& nodes,
                            std::deque<Expression>& made);

}  // namespace winnow

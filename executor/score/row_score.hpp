// Evaluates a ScoreCall by analysing the row, for the plans in which no index supplies it.
#pragma once

#include "am/pg/boundary.hpp"

namespace winnow {

float score_from_row(FunctionCallInfo call);

// For winnow.bm25_parts, which takes the same arguments.
Datum explanation_from_row(FunctionCallInfo call);

}  // namespace winnow

// Writes the parts of a row's score as what winnow.explain_score returns.
#pragma once

#include "am/pg/boundary.hpp"

#include <span>

#include "text/search/row_scorer.hpp"

namespace winnow {

// A jsonb array. `columns` has the names of the fields. It quotes the query, and never the row,
// which may be in a view that does not show the searched column.
Datum explain_row(const WeightedQuery& query, std::span<const AnalyzedText> fields,
                  std::span<const char* const> columns);

}  // namespace winnow

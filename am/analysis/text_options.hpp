// The options of winnow.text_ops, as PostgreSQL declares, checks and stores them.
#pragma once

#include "am/pg/boundary.hpp"

#include "text/analysis/analyzer_spec.hpp"

extern "C" {
#include "access/reloptions.h"
#include "utils/relcache.h"
}

namespace winnow {

// A class of searched text whose options are spelt some other way has this support function. It
// takes the index as `internal` and a column's number from 0, and returns the options as text.
inline constexpr uint16_t kAnalyzerProcedure = 2;

// The body of the operator class's options function, winnow.text_options(internal). Plain C.
void declare_text_options(local_relopts* options);

// Whether the index column, counted from 0, is of a class that has the search operators.
bool is_text_column(Relation index, int column);

// The options of such a column, with the version of the analyzer that built the index.
AnalyzerSpec analyzer_spec_of(Relation index, int column);

}  // namespace winnow

// Follows a searched text back to the indexed columns that it is made of, to learn its analyzer.
#pragma once

#include <optional>

#include "planner/binding/table_analyzers.hpp"

namespace winnow {

// `element` picks one of an ARRAY[...], from 0. Where the analyzer cannot be told, the options are
// kUnknownOptions. Where it depends on the row, subqueries are made to return it.
// Options that the query has `named` are the answer, in the version of an index that has them.
AnalyzerChoice text_analyzer(Node* text, Level* level, std::optional<int> element,
                             const char* named);

// Follows the expression into the first branch of subquery after subquery, as far as it goes.
struct Definition {
  Node* expression;
  Level* level;
};
Definition definition_of(Node* expression, Level* level);

}  // namespace winnow

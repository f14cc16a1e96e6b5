// Analyses the words of an Expression for the columns that it searches.
#pragma once

#include <span>
#include <string_view>

#include "text/analysis/analyzer.hpp"
#include "text/analysis/text_shape.hpp"
#include "text/query/expression.hpp"
#include "text/query/query.hpp"

namespace winnow {

struct SearchedColumn {
  std::string_view name;  // for name:word; may be empty
  Analyzer* analyzer;
  TextShape shape = TextShape::Plain;  // a column of any other is the only one
};

// Takes a valid expression. A leaf's field is an index into `columns`. Throws past a limit, so that
// nothing about the result can raise an error later.
Query compile_query(const Expression& expression, std::span<const SearchedColumn> columns);

}  // namespace winnow

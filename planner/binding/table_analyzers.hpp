// Which analyzer a table's indexes give to a column or an expression, row by row.
#pragma once

#include "am/analysis/query_source.hpp"
#include "planner/binding/level.hpp"

namespace winnow {

// The analyzer of a text. With neither member, no index has any of the text.
struct AnalyzerChoice {
  bool is_none() const { return options == nullptr && by_row == nullptr; }
  bool is_unknown() const { return is_like({.options = kUnknownOptions}); }

  // An expression of type text that gives the options. For none it gives the default ones.
  Node* expression() const;

  // Texts that are analysed alike may still be ranked with other values of k1 and b.
  bool is_like(const AnalyzerChoice& other) const;
  bool is_same(const AnalyzerChoice& other) const {
    return equal(expression(), other.expression());
  }

  const char* options = nullptr;  // if all rows have the same
  Node* by_row = nullptr;
};

// A row has the analyzer of the first index that holds it, among those of its own partition. Both
// expressions are as the catalogs would store them. The plan comes to depend on the indexes.
// For options that the query has `named`, the indexes tell only the analyzer's version.
AnalyzerChoice table_analyzer(Oid table, bool with_children, Node* expression,
                              PlannerGlobal* statement, const char* named = nullptr);

// What a virtual column is computed from, or the columns of a whole row. NIL for any other column.
List* inputs_of_column(const Var* column, Oid table);

// Whether partitions that share the expression's word counts differ in k1 or b.
bool ranks_by_partition(Oid table, Node* expression);

}  // namespace winnow

// Translates `column op value` exactly into the column's stored values.
#pragma once

#include "am/segment/filter.hpp"
#include "am/values/index_columns.hpp"
#include "am/values/operator_class.hpp"

namespace winnow {

// The right side of an operator.
struct Operand {
  Datum value;  // not NULL
  Oid type;     // as the operator declares it
  Oid collation;
};

// These give the rows for which the comparison is true. `strategy` is one of the five of a B-tree.

// The operand has a type of the column's operator family. An integer column also takes a numeric or
// a float, and compares as its cast to numeric or float8 would. A float8 column of years takes a
// numeric.
Filter compare_integer_field(const IndexColumn& column, Strategy strategy, const Operand& operand);

// For a Keyword field, or for any element of a keyword array.
Filter compare_keyword_field(const IndexColumn& column, Strategy strategy, const Operand& operand);

// The rows whose keyword starts with the operand. The collation must be deterministic.
Filter keywords_with_prefix(const IndexColumn& column, const Operand& operand);

// The OIDs of an enum's labels. Plain C.
List* current_enum_labels(Oid type);

// Whether `strategy` accepts the result of a three-way comparison.
constexpr bool accepts_order(Strategy strategy, int order) {
  switch (strategy) {
    case Strategy::Less:
      return order < 0;
    case Strategy::LessOrEqual:
      return order <= 0;
    case Strategy::GreaterOrEqual:
      return order >= 0;
    case Strategy::Greater:
      return order > 0;
    default:
      return order == 0;
  }
}

}  // namespace winnow

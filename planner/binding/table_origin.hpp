// Follows columns back to the table whose rows they are, for a score needs that table's word
// counts.
#pragma once

#include "planner/binding/level.hpp"

namespace winnow {

struct TableOrigin {
  Oid table;     // invalid unless every row is of one table, and passes no security barrier
  List* stored;  // the expressions as the table's catalogs would store them
  bool has_policies;
  Oid policy_role;  // invalid for the current one
  bool may_be_null_extended;
  bool passes_a_union;
};

TableOrigin table_origin(List* expressions, Level* level);

// A system column of the row that `column` is of, which subqueries are made to return. Null if one
// cannot.
Node* system_column_beside(Node* column, Level* level, AttrNumber number, Oid type);

}  // namespace winnow

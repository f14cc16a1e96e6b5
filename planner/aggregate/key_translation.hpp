// Recognises a fast field, or an expression of one, by which an aggregate scan can group.
// All of this is plain C: it may raise, so C++ calls it through pg_call().
#pragma once

#include "executor/aggregate/aggregate_plan.hpp"
#include "planner/filter/usable_index.hpp"

namespace winnow {

// The Integer or Keyword column that stores the expression, or null.
const IndexColumn* scalar_column(const UsableIndex& index, Node* expression);

// Whether the expression has one value throughout a scan.
bool is_scan_constant(Node* expression);

ExpressionId add_expression(List** expressions, Node* expression);

// The array of unnest(array), or null.
Node* unnested_array(Node* expression);

// What stands for the field in a KeySpec's expressions.
Node* make_field_value(const Node* like);

// False unless the expression reads one fast field, or the elements of one keyword array, and
// nothing else that varies.
bool translate_key(const UsableIndex& index, Node* expression, List** expressions, KeySpec* key);

}  // namespace winnow

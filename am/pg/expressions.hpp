// Builds and unwraps the expression nodes for which PostgreSQL has no routine. Plain C.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/makefuncs.h"
#include "utils/relcache.h"
}

namespace winnow {

// PostgreSQL has no name for this operator.
inline constexpr Oid kOidEqualOperator = 607;

inline Node* as_node(void* node) { return static_cast<Node*>(node); }
inline Expr* as_expr(void* node) { return static_cast<Expr*>(node); }

// Without casts that leave the bytes alone, such as from varchar to text and between their arrays,
// and without COLLATE.
Node* strip_relabeling(Node* expression);

Node* make_constant(Oid type, Datum value, bool is_null = false);
Node* make_call(Oid function, Oid result_type, List* arguments);
Node* make_null_test(void* value, NullTestType type);
Node* make_boolean_test(void* value, BoolTestType type);
Node* make_array(Oid element_type, List* elements);
Node* make_coalesce(Node* value, Node* otherwise);

// CASE WHEN condition THEN result ... ELSE otherwise END, where a null `otherwise` is NULL.
Node* make_case(List* conditions, List* results, Node* otherwise);

// The table's column or the expression that an index has at `position`, from 0, with varno 1.
Node* index_key(Relation table, Relation index, int position);

}  // namespace winnow

// Takes apart and adds to a query that is bound, but not planned yet. Plain C.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/parsenodes.h"
}

namespace winnow {

// The members of nested ANDs, or of nested ORs.
List* operands_of(void* condition, BoolExprType type);

bool is_score(Node* node);

// Whether some row could make it raise an error. Searches and PostgreSQL's own tests cannot.
bool may_fail(Node* condition);

// Whether rows that it joins are also those that GROUP BY puts together, and the key tells apart.
bool is_plain_equality(const OpExpr* call, const Node* key);

// The condition's other side, if it is such an equality of `key`; or null.
Node* equated_to(const Node* key, Node* condition);

// For values of one type, or for integers.
Node* make_equality(Node* key, Node* other, Oid collation);

// From 18, an output that is a key of GROUP BY refers to it through an entry of its own.
Node* ungrouped(const ::Query* query, Node* output);
void drop_groups(::Query* query);

Node* range_reference(int relid);

// Returns the subquery's columns.
List* add_to_from(::Query* query, ::Query* subquery, const char* name);

// Also notes in `query` that it has one.
Node* make_sublink(::Query* query, SubLinkType type, ::Query* subquery);

}  // namespace winnow

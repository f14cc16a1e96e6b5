// What the rewrites of subqueries ask about a query that is not planned yet. Plain C.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/parsenodes.h"
}

namespace winnow {

bool has_winnow_index(Oid table);

// The plans of other statements are none of our business.
bool may_use_index(::Query* query);

// Null unless this entry alone reads it, and the planner may merge it.
::Query* subquery_of(const ::Query* query, const RangeTblEntry* entry);

// The number of the only item in FROM, or 0.
int only_item(const ::Query* query);

// WHERE true is none.
bool has_condition(const ::Query* query);

// The integer of a LIMIT or OFFSET, if it is written as one. Like its absence, NULL is a null
// Const.
const Const* constant_count(Node* count);

// It may still have OFFSET 0 or LIMIT ALL.
bool returns_all_rows(const ::Query* query);

// By a plain LIMIT 1.
bool has_at_most_one_row(const ::Query* query);

// Whether its select list makes one row of each, with no groups or windows.
bool only_projects(const ::Query* query);

// The call in SELECT count(*) FROM item, where there is no more to the query; or null.
Aggref* only_count(const ::Query* query);

// Whether its result is the same however often a row is repeated.
bool ignores_repeats(const Aggref* aggregate);

// Of a tree of set operations.
bool is_union_all(Node* step);

}  // namespace winnow

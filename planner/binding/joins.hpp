// What an expression can read at a place among a level's joins, and which of those may have made
// it NULL by then.
#pragma once

#include "planner/binding/level.hpp"

namespace winnow {

// For a FromExpr or a JoinExpr.
List* members_of(Node* tree);
Node*& condition_of(Node* tree);

// Whether a FROM item or a join is in this part of a join tree.
bool holds(void* tree, int member);

// Whether an outer join may fill the FROM item with NULLs.
bool may_be_null_extended(const ::Query* query, int item);

// Whether each outer join that may do that to `other` does it to the item too.
bool is_null_extended_with(const ::Query* query, int item, int other);

// Whether an expression at a place can read the FROM item: as for LATERAL, but that the order of
// FROM does not matter.
bool is_in_reach(const ::Query* query, int item, Place place);

// Makes an expression of one of the level's conditions fit for another place, where it is `depth`
// levels further in. A FROM item becomes LATERAL if it has to. False, with nothing changed, if the
// expression reads an item other than `own_item` that is out of reach there.
bool fit_to_place(Node* expression, int depth, const Level* level, Place place, int own_item = 0);

}  // namespace winnow

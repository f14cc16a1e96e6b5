// Splits an aggregate's argument at a CASE or a condition, so that filters can choose the rows of
// each outcome. In sum(CASE WHEN votes > 9 THEN 1 ELSE 0 END) or sum((votes > 9)::int), what is
// left of the argument is then a constant. Plain C.
#pragma once

#include "planner/filter/usable_index.hpp"

namespace winnow {

struct Arm {
  List* conditions;      // each is evaluated only for rows that meet those before it
  List* own_conditions;  // those of them that no earlier arm has tested
  Node* value;           // the argument, in the rows that meet them all
  bool is_null;          // if so, it is known to be NULL there
};

// A List of Arms, one of which holds for each row. NIL unless the argument has a choice that reads
// the row, and that every row reaches.
List* split_choice(const UsableIndex& index, Node* argument);

}  // namespace winnow

// Finds the searches that winnow.score(id) or winnow.snippet(body) refers to.
#pragma once

#include "planner/binding/level.hpp"

namespace winnow {

struct FoundSearches {
  List* searches;    // lists of a searched value and its bound query, as the call would write them
  bool has_negated;  // whether the table has any that do not count
  Level* barrier;    // the outermost barrier view that lies between them and the call, if any
  List* outside;     // and the searched values as its reader writes them
};

// Those on the table of `column` in the WHERE and ON clauses of the SELECT that has the column in
// its FROM; if there are none, those of the nearest SELECT around it that has some. The searches
// must have been bound.
FoundSearches find_searches(Node* column, Site site);

// Those that the level's conditions have when this is first asked.
List* list_searches(Level* level);

// Whether the two expressions can be of one row of one table.
bool are_of_one_table(Node* first, Node* second, Level* level);

}  // namespace winnow

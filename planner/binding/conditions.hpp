// Finds the searches that winnow.score(id) or winnow.snippet(body) refers to.
#pragma once

#include "planner/binding/level.hpp"

namespace winnow {

// Where a call stands.
struct Site {
  Level* level;
  Place place;
};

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

// For Level::searches: those that the level's conditions now have.
List* list_searches(Level* level, bool looks_into_functions);

// Whether the two expressions can be of one row of one table.
bool are_of_one_table(Node* first, Node* second, Level* level);

}  // namespace winnow

// Finds out which of a query level's rows are going to be read: the first few, in some order.
// PostgreSQL plans a subquery without knowing that. Plain C.
//
//     SELECT * FROM (SELECT ... UNION ALL SELECT ...) found ORDER BY score DESC LIMIT 20
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

struct Reader {
  // Entries of the level's select list, and how each is sorted. NIL if all rows may be read.
  List* columns = NIL;
  List* clauses = NIL;

  // The level that has the LIMIT. If it is an outer one, the subquery's own ORDER BY is of no
  // consequence.
  PlannerInfo* level = nullptr;
};

// For a level that is being planned.
Reader reader_of(PlannerInfo* root);

// The reader's order, in the terms of that level.
List* pathkeys_of(PlannerInfo* root, const Reader& reader);

}  // namespace winnow

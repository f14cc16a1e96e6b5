// Plans a query level's joins once more, with one table replaced by a path that has grouped its
// rows. Those are far fewer, so the best order and methods are others. Plain C.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

struct GroupedTable {
  RelOptInfo* table;
  Path* path;
  double rows;    // for which to plan
  List* columns;  // the Vars that it yields
  List* states;   // expressions of what else it yields, which each join above it passes on
};

// Whether these RestrictInfos decide the same each time.
bool are_repeatable(PlannerInfo* root, const List* conditions);

// Whether the joins were planned in one search, and would evaluate nothing that may tell a group
// from its rows.
bool can_join_groups(PlannerInfo* root);

// The cheapest join of `grouped` to the tables in `others`, or null. A placeholder that is
// evaluated at the grouped table is left out. Whether a worker may evaluate the joins' conditions
// is for the caller to know.
Path* join_grouped_table(PlannerInfo* root, GroupedTable grouped, Relids others);

}  // namespace winnow

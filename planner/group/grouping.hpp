// Recognises a query level that depends only on the order of the rows within each group. Plain C.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

struct Grouping {
  enum class Kind : uint8_t {
    None,
    Aggregate,   // max(score) ... GROUP BY key
    DistinctOn,  // DISTINCT ON (key) ... ORDER BY key, score DESC
    Window,      // row_number() OVER (PARTITION BY key ORDER BY score DESC)
  };

  Kind kind = Kind::None;
  List* keys = NIL;   // SortGroupClauses
  List* order = NIL;  // path keys, best row first

  // A bigint: no row matters that has this many before it in its group. Null if all do.
  Expr* rows_per_group = nullptr;

  Aggref* aggregate = nullptr;

  const WindowClause* window = nullptr;
  List* calls = NIL;       // of row_number, rank and dense_rank
  List* conditions = NIL;  // on those, which an outer query has left to the window
};

Grouping grouping_of(PlannerInfo* root);

// How many groups so many rows are likely to make.
double estimate_groups(PlannerInfo* root, const Grouping& grouping, double rows);

// The likely value of `rows_per_group`.
double estimate_rows_per_group(PlannerInfo* root, const Grouping& grouping);

}  // namespace winnow

// Turns the search path that the planner chose into a CustomScan node.
#pragma once

#include "planner/filter/pushdown.hpp"
#include "planner/search/path_order.hpp"

extern "C" {
#include "nodes/extensible.h"
}

namespace winnow {

// What was decided in making a path, kept in its custom_private so as not to decide it again.
struct PathChoice {
  List* to_list() const;  // plain C
  static PathChoice from_list(const List* list);

  Oid index;
  Pushdown pushdown;  // only its filter, values, remaining and recheck are kept
  SuppliedScores scores;
  PathOrder order;  // only its keys and expressions are kept
  double matches_per_row;
};

extern const CustomPathMethods kSearchPathMethods;

}  // namespace winnow

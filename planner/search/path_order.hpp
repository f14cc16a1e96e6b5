// Works out how much of the order that a query wants an index can give.
#pragma once

#include "executor/search/search_plan.hpp"
#include "planner/search/supplied_scores.hpp"

namespace winnow {

// In the current memory context. Each of the three has an element for each key.
struct PathOrder {
  List* pathkeys = NIL;  // the start of root->query_pathkeys
  std::span<SortKey> keys;
  List* expressions = NIL;
  bool uses_score = false;
};

// The keys use one score at most, which this moves to the front of `scores`.
//
// An expression may raise, so it may be computed only for rows that a plain plan would compute it
// for: `decides_rows` says that no qual or join removes any after the index has found them.
PathOrder order_from_index(PlannerInfo* root, const UsableIndex& index, SuppliedScores& scores,
                           bool decides_rows);

// The Vars and placeholders of an expression. Plain C.
List* inputs_of(Node* expression);

}  // namespace winnow

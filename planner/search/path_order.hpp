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
  FormulaPlan formula;  // of the first
  bool uses_score = false;
  bool decides_rows = false;
};

// The keys use one score at most, which this moves to the front of `scores`.
//
// An expression may raise, so it may be computed only for rows that a plain plan would compute it
// for: `decides_rows` says that no qual or join removes any after the index has found them.
// Otherwise only the first key may be an expression, and only one that has a formula.
PathOrder order_from_index(PlannerInfo* root, const UsableIndex& index, SuppliedScores& scores,
                           bool decides_rows);

// Whether the key's order is that of the type's default operator class. Plain C.
bool sorts_by_default(const PathKey* pathkey, Oid type);

// A MergeAppend needs its partitions' keys before a join has removed any row. So the scans supply
// theirs, with no error, and a projection above the merge has the query evaluate the key again.
// Plain C.
bool is_merged_below_a_join(const PlannerInfo* root, const RelOptInfo* rel);
void drop_merge_keys(PlannerInfo* root, RelOptInfo* table);

// An expression of a table, in the terms of the table or partition `relid`. Plain C.
Node* for_partition(PlannerInfo* root, Index relid, Node* expression);

// The Vars and placeholders of an expression. Plain C.
List* inputs_of(Node* expression);

// Whether it is a fast field from which a row's value can be read.
bool has_one_value(const IndexColumn* column);

}  // namespace winnow

// Gives each row of an input its place in its group, and keeps the input's order. Plain C.
#pragma once

#include "executor/group/group_node.hpp"

struct Tuplesortstate;

namespace winnow {

struct Place {
  int64 row_number;
  int64 rank;
  int64 dense_rank;
  int64 tie;  // numbers the runs of rows that tie, in whatever groups
};

// It holds the place of each group's latest row. If those outgrow the memory for a hash table, it
// reads all the rest of the input, and sorts it by group and back again.
class Places {
 public:
  Places(const GroupPlan& plan, PlanState* node, PlanState* input);

  // A row that starts with the input's columns; null after the last. Resets the node's ExprContext.
  TupleTableSlot* next(Place* place);

  // Forgets all rows, and releases any files.
  void reset();

 private:
  void make_table(TupleDesc input);
  bool is_full() const;
  void forget_groups();
  TupleTableSlot* read_input();
  TupleTableSlot* key_of(TupleTableSlot* row);
  Place* group_of(TupleTableSlot* row, bool may_add);
  void place_the_rest();

  const GroupPlan& plan_;
  PlanState* node_;
  PlanState* input_;

  TupleHashTable groups_ = nullptr;  // null if there are no keys
  MemoryContext group_memory_ = nullptr;
  TupleTableSlot* key_ = nullptr;
  Place only_group_{};

  ExprState* ties_with_previous_ = nullptr;  // null if ties do not matter
  TupleTableSlot* previous_ = nullptr;
  int64 tie_ = 0;

  Tuplesortstate* rest_ = nullptr;
  TupleTableSlot* unsorted_ = nullptr;
  TupleTableSlot* sorted_ = nullptr;
};

}  // namespace winnow

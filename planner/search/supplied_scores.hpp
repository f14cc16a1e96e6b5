// Decides which of a relation's scores an index can supply.
#pragma once

#include "planner/filter/usable_index.hpp"

namespace winnow {

// Nodes only, in the current memory context.
struct SuppliedScores {
  // Adds those in an expression or a list of them. The scan must be given any words that come
  // from another table.
  void add_from(PlannerInfo* root, const UsableIndex& index, void* expressions);

  // Its position in the lists, or -1 if the node is not one of the placeholders.
  int find(Node* node) const;

  void move_to_front(int position);

  List* placeholders = NIL;
  List* field_ids = NIL;  // for each, as in SearchPlan::score_fields
};

}  // namespace winnow

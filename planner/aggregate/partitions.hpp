// Walks the tables that an aggregate reads. Plain C: the lambda may raise, and must not throw.
#pragma once

#include "am/pg/boundary.hpp"

#include "am/pg/expressions.hpp"

extern "C" {
#include "miscadmin.h"
#include "optimizer/appendinfo.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
}

namespace winnow {

// Whether accept(table, target) holds for the table, or for each of its partitions that was not
// pruned. A partition gets the target in its own column numbers.
template <class Accept>
bool all_partitions(PlannerInfo* root, RelOptInfo* table, PathTarget* target, Accept accept) {
  check_stack_depth();
  if (!planner_rt_fetch(table->relid, root)->inh) return accept(table, target);
  for (int i = 0; i < list_length(root->append_rel_list); ++i) {
    auto* link = list_nth_node(AppendRelInfo, root->append_rel_list, i);
    if (link->parent_relid != table->relid) continue;
    RelOptInfo* child = root->simple_rel_array[link->child_relid];
    if (child == nullptr || IS_DUMMY_REL(child)) continue;
    PathTarget* child_target = copy_pathtarget(target);
    child_target->exprs =
        reinterpret_cast<List*>(adjust_appendrel_attrs(root, as_node(target->exprs), 1, &link));
    if (!all_partitions(root, child, child_target, accept)) return false;
  }
  return true;
}

}  // namespace winnow

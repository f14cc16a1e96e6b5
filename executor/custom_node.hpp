// What PostgreSQL leaves each custom node to do for its state and for its children. Plain C.
#pragma once

#include "am/pg/lists.hpp"

extern "C" {
#include "executor/executor.h"
#include "nodes/extensible.h"
}

namespace winnow {

// A CreateCustomScanState callback. `State` starts with a CustomScanState named `scan`.
template <class State, const CustomExecMethods& Methods>
Node* make_state(CustomScan* /*plan*/) {
  State* state = palloc0_object(State);
  NodeSetTag(state, T_CustomScanState);
  state->scan.methods = &Methods;
  return reinterpret_cast<Node*>(state);
}

inline void begin_children(CustomScanState* node, EState* executor, int flags) {
  for (Plan* plan : items_of<Plan>(castNode(CustomScan, node->ss.ps.plan)->custom_plans)) {
    node->custom_ps = lappend(node->custom_ps, ExecInitNode(plan, executor, flags));
  }
}

inline PlanState* child_of(CustomScanState* node) {
  return static_cast<PlanState*>(linitial(node->custom_ps));
}

inline void rescan_children(CustomScanState* node) {
  for (PlanState* child : items_of<PlanState>(node->custom_ps)) {
    if (node->ss.ps.chgParam != nullptr) UpdateChangedParamSet(child, node->ss.ps.chgParam);
    if (child->chgParam == nullptr) ExecReScan(child);  // otherwise its next call does it
  }
}

}  // namespace winnow

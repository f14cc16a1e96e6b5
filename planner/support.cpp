#include "planner/support.hpp"

#include "planner/late_binding.hpp"
#include "planner/score/level_notes.hpp"

extern "C" {
#include "optimizer/optimizer.h"
}

namespace winnow {
namespace {

// The genetic optimizer asks from a context that lasts for one join order, and what we change in
// the query or note beside it must outlive that.
void switch_to_context_of(const PlannerInfo* root) {
  if (root != nullptr && root->planner_cxt != nullptr) MemoryContextSwitchTo(root->planner_cxt);
}

}  // namespace

Datum answer_planner(FunctionCallInfo fcinfo, Node* (*simplify)(PlannerInfo*, FuncExpr*)) {
  auto* request = reinterpret_cast<Node*>(PG_GETARG_POINTER(0));
  MemoryContext caller = CurrentMemoryContext;
  Node* answer = nullptr;
  if (IsA(request, SupportRequestCost)) {
    switch_to_context_of(castNode(SupportRequestCost, request)->root);
    bind_when_costed(castNode(SupportRequestCost, request));
  } else if (IsA(request, SupportRequestSimplify)) {
    PlannerInfo* root = castNode(SupportRequestSimplify, request)->root;
    FuncExpr* call = castNode(SupportRequestSimplify, request)->fcall;
    switch_to_context_of(root);
    if (root != nullptr && contain_vars_of_level(reinterpret_cast<Node*>(call), 0)) {
      note_written_conditions(root);
    }
    answer = simplify(root, call);
  }
  MemoryContextSwitchTo(caller);
  PG_RETURN_POINTER(answer);
}

}  // namespace winnow

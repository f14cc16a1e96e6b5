#include "planner/support.hpp"

#include "planner/late_binding.hpp"
#include "planner/score/level_notes.hpp"

extern "C" {
#include "optimizer/optimizer.h"
}

namespace winnow {

Datum answer_planner(FunctionCallInfo fcinfo, Node* (*simplify)(PlannerInfo*, FuncExpr*)) {
  auto* request = reinterpret_cast<Node*>(PG_GETARG_POINTER(0));
  if (IsA(request, SupportRequestCost)) bind_when_costed(castNode(SupportRequestCost, request));
  if (!IsA(request, SupportRequestSimplify)) PG_RETURN_POINTER(nullptr);
  PlannerInfo* root = castNode(SupportRequestSimplify, request)->root;
  FuncExpr* call = castNode(SupportRequestSimplify, request)->fcall;
  if (root != nullptr && contain_vars_of_level(reinterpret_cast<Node*>(call), 0)) {
    note_written_conditions(root);
  }
  PG_RETURN_POINTER(simplify(root, call));
}

}  // namespace winnow

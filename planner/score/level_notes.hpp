// What the scores and snippets of one query level must agree on. The planner simplifies a level
// piece by piece, and has no field for us, so this is kept beside it. Plain C.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

struct LevelNotes {
  const PlannerInfo* root;
  // The join tree with its conditions as they were written. Simplifying them drops and merges
  // searches, and plans the subqueries that give words, so a call that came later would otherwise
  // get another score. Null if the level was simplified without a call of ours.
  FromExpr* written;
  List* placeholders;  // for scores
  bool has_rewritten_lent_calls;
};

// Made on first use, for which `root` must be the planner's own. Later a stand-in finds them too.
LevelNotes* notes_on(PlannerInfo* root);

// Whether the level has absorbed the views and subqueries that it will. Only for a level whose
// columns a call reads.
bool has_merged_its_subqueries(const PlannerInfo* root);

// Sets `written`, unless it is set already, or it is too early or too late.
void note_written_conditions(PlannerInfo* root);

// A placeholder that only takes a call out to the query level that it belongs to, which unpacks it.
// Unlike a real one, it says nothing of where the call is evaluated.
PlaceHolderVar* make_envelope(PlannerInfo* root, const FuncExpr* call, int levels_up);
bool is_envelope(const PlannerInfo* root, Node* node);

}  // namespace winnow

// Splits conditions into those that an index answers and those that stay with PostgreSQL.
#pragma once

#include <optional>

#include "planner/filter/usable_index.hpp"

namespace winnow {

// Only PostgreSQL nodes, in the current memory context, so it may be copied freely.
struct Pushdown {
  // For custom_private: a template that FilterState reads. NIL passes every row.
  List* filter;
  // For custom_exprs: the expressions that `filter` compares with. They have no Var of the
  // relation; those of outer relations become parameters when the plan is made.
  List* values;
  // Whether some come from a CASE or COALESCE, and may fail if they are evaluated out of turn.
  bool has_guarded_values;

  // RestrictInfos. The filter enforces `pushed`; `remaining` go in the plan's qual. A clause that
  // the filter only narrows, as in `(a AND unindexed) OR b`, is in `narrowed` and `remaining`. One
  // that a partial index's predicate implies is in none.
  List* pushed;
  List* narrowed;
  List* remaining;

  // The bare expressions of those `pushed` that the index may answer with too many rows. Whenever
  // FilterState::exact() is false, each row must pass them too. They are safe to run before a
  // policy's conditions. NIL means that the filter always enforces `pushed`.
  List* recheck;
  // Whether that is only for phrases, if at all, so that FilterState::evaluate_exactly() will do.
  bool is_settled_by_rows;

  // How many conditions on columns the filter has, and how many of them are searches.
  int condition_count;
  int search_count;
};

// `clauses` are RestrictInfos: the relation's baserestrictinfo, and a parameterised path's
// ppi_clauses. A pseudoconstant one is treated like any other, since no gating Result is put
// above a scan that stands for an upper relation.
Pushdown push_down_clauses(PlannerInfo* root, const UsableIndex& index, List* clauses);

// For a bare condition, such as an aggregate's FILTER: the rows where it is true, or nothing unless
// the filter `is_settled_by_rows`. The lists of clauses are NIL.
std::optional<Pushdown> push_down_exactly(PlannerInfo* root, const UsableIndex& index,
                                          Expr* condition);

}  // namespace winnow

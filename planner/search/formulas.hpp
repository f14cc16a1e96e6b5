// Translates expressions of the score and fast fields into formulas, by which a scan skips docs.
// Plain C.
#pragma once

#include "executor/search/formula_plan.hpp"
#include "planner/filter/usable_index.hpp"

namespace winnow {

// An integer, a float or a numeric.
bool is_number(Oid type);

// Empty unless every function that meets a row's values is one of PostgreSQL's that is known here.
// Such a function holds nothing when it fails. `score` is a placeholder, or null.
FormulaPlan key_formula(const UsableIndex& index, Node* score, Node* key);

// For the AND of RestrictInfos, of which any part that it does not know may be true. Empty unless
// it knows a test of the score. Appends the clauses that have one to `tests`.
FormulaPlan qual_formula(const UsableIndex& index, Node* score, const List* clauses, List** tests);

}  // namespace winnow

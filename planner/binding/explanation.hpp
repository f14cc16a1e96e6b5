// Binds winnow.explain_score: as a score, whose calls are then exchanged for ones that give parts.
#pragma once

#include "planner/binding/level.hpp"

namespace winnow {

// A bound score, as its explanation if `type` is jsonb. Null stays null.
Node* as_type(Node* score, Oid type);

// An explanation quotes the words of its searches. So it must not take those of a view that may
// have read them where the caller cannot.
bool may_quote_private_words(const FuncExpr* call, Level* level);
Node* refused_explanation();

}  // namespace winnow

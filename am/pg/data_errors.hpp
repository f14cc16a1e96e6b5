// Evaluates ahead of the rows what no row may come to need, as the `10 / $1` of
//
//     sum(CASE WHEN votes < 0 THEN (price > 10 / $1)::int END)
//
// An error is then set aside, which is safe only where nothing is left for an abort to release.
#pragma once

#include <optional>

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/execnodes.h"
}

namespace winnow {

// Whether the expressions only apply PostgreSQL's own functions to numbers, times and strings. A
// subquery's result counts only if `executor`, which may be null, has it already. Plain C.
bool only_computes(void* expressions, const EState* executor);

bool is_data_error(int sqlstate);

// False if bad data ends `body` and is_harmless() then holds. Any other error goes on.
template <class Body, class Test>
bool succeeds(Body body, Test is_harmless) {
  try {
    body();
    return true;
  } catch (const PostgresError& error) {
    if (!is_data_error(error.data->sqlerrcode) || !pg_call(is_harmless)) throw;
    FreeErrorData(error.data);
    return false;
  }
}

// Nothing if it fails, and only computes. The result is in the per-tuple memory.
std::optional<NullableDatum> try_to_evaluate(ExprState* state, ExprContext* context);

}  // namespace winnow

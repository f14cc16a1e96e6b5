// Runs a SELECT as the current role and under the active snapshot, so that privileges and policies
// apply as they do to the caller's own statement.
#pragma once

#include "am/pg/boundary.hpp"

#include <functional>
#include <span>

namespace winnow {

// Calls `visit` with each row that has no NULL. Its values last until it returns. The statement
// may use `arguments`, which are of type text. It needs no privilege for the `tableoid` and
// `ctid` of its first table, which a grant on columns leaves out.
void for_each_row_of(const char* select, std::span<Datum> arguments,
                     const std::function<void(std::span<const Datum>)>& visit);

// Quoted, and with its schema. Plain C.
const char* qualified_name_of(Oid relation);

}  // namespace winnow

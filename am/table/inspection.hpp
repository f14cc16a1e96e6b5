// What an operator can ask about a columnar table. These are PostgreSQL C, and may raise.
#pragma once

#include "am/pg/boundary.hpp"

namespace winnow {

// Decodes every row that the statement sees, and raises data_corrupted at the first fault.
// Does nothing, and returns false, for any other relation.
bool verify_if_columnar_table(Oid relation);

// Returns the rows of winnow.compression() for the table.
void report_compression(Oid table, FunctionCallInfo call);

}  // namespace winnow

// Follows a searched expression back to the table that it comes from, to learn its analyzer. The
// answer must not depend on how far planning has gone. Plain C: it may raise.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

struct ColumnOrigin {
  // The analyzer's options. Null where they cannot be told: without the right root, for a foreign
  // table, for rows that Citus has gathered, or for a UNION whose branches differ, which is bound
  // branch by branch if at all.
  const char* options;
  const char* name;      // of the table's column, if it is one
  bool is_lost = false;  // the root does not lead to the column
  // Where every value is of one table and passes no security barrier: that table, and the
  // expression in its columns.
  Oid table = InvalidOid;
  Node* expression = nullptr;
};

// `root` may be null, or lack its query or its parents, but must not be wrong.
ColumnOrigin trace_column(PlannerInfo* root, Node* expression);

}  // namespace winnow

// Keeps EXPLAIN ANALYZE from telling a role about rows that it may not see. Plain C.
//
// An index does its work on all rows, so a count of that work answers questions about hidden ones:
//
//     EXPLAIN ANALYZE SELECT FROM accounts WHERE password @@@ 'qz*'
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/execnodes.h"
struct ExplainState;
}

namespace winnow {

// Whether the entry is a security_barrier view.
bool is_barrier(const RangeTblEntry* entry);

// Whether the current role has SELECT on the table, and is subject to none of its policies.
bool may_read_all_rows(Oid table);

// Whether a policy or a barrier of the statement may hide rows from the current role.
bool hides_rows(const EState* executor);

// For one of our scans, before it prints its counters: false if it is not to.
bool explains_counters(const PlanState* scan, ExplainState* output);

// Has the figures that PostgreSQL keeps for such scans erased before it prints them.
void register_hidden_row_guard();

}  // namespace winnow

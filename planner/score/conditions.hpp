// Finds the searches that a query level makes in a table, for the functions that refer to them.
// All of this is plain C, for a support function: it may raise, so C++ calls it through pg_call().
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

// The table that a call such as winnow.score(id) is about.
struct CallSite {
  FuncExpr* call;
  Index varno;
  Oid table;
  Node* column;  // a Var or a placeholder of the table, from the call's first argument
};

// False if the first argument is not of exactly one table of this query level, or if `root` is not
// the call's own or has yet to merge its subqueries. The planner then simplifies the call again.
bool locate_call(PlannerInfo* root, FuncExpr* call, CallSite* site);

struct SearchConditions {
  // Bound searches, for match_bound_search(), in the order written. Those under NOT are left out,
  // as are those that only decide an EXISTS about the table. They may be evaluated where the call
  // is.
  List* clauses;
  // Whether the table is searched at all, even if under NOT or for a NULL. Not if it is only for
  // words that the call cannot read.
  bool any_written;
};

// Reads WHERE and ON as they were written, so their subqueries are not planned.
SearchConditions search_conditions(PlannerInfo* root, const CallSite& site);

}  // namespace winnow

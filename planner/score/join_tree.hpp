// Tells which tables and outer joins the parts of a query level cover. Plain C.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

// The tables in a join tree and, where the planner numbers them, its outer joins.
Relids relids_in(void* tree);

// The WHERE or ON of a FromExpr or a JoinExpr, or null; and what it is a condition on.
Node* condition_of(Node* node);
Relids relids_under(Node* node);

// Whether the join was written as an EXISTS or an IN.
bool is_pulled_up_sublink(const JoinExpr* join);

// The JoinExprs that may fill rows with NULLs, and what such a join may fill.
List* outer_joins_in(FromExpr* tree);
Relids nullable_side(const JoinExpr* join);

// What a LATERAL entry of the tree may read.
Relids relids_before(Node* tree, int varno);

// The expression with the columns of joins and groups replaced by what they stand for.
Node* in_table_columns(PlannerInfo* root, Node* expression);

// The first Var or placeholder of this query level in an expression that has one.
Node* first_column(Node* expression);

// The tables of a query level that an expression reads, without the outer joins above them.
Relids tables_in(void* expression, int levels_up = 0);

}  // namespace winnow

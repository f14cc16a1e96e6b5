// Where rows are hidden, a score counts words only in the others. These build the subquery that
// lists them:
//
//     (SELECT winnow.row_set(tableoid, ctid) FROM ...)
#pragma once

#include "planner/binding/branches.hpp"
#include "planner/binding/table_origin.hpp"

namespace winnow {

// The rows that the table's policies let the role select.
Node* rows_under_policies(const TableOrigin& origin, Level* level);

// Below, `values` are a column of the scored row and the texts that are searched in it. A view's
// rows cannot be listed unless it returns its tables' rows one by one, with those texts.

// Sets `rows` if the item is the first barrier view on the way. False if they cannot be listed.
bool pass_barrier(const FromItem& item, List* values, Level* level, Node** rows);

// For a score inside the view, with the values as its reader writes them. Null if they cannot be
// listed.
Node* rows_of_barrier(Level* view, List* values);

struct NumberedTable {
  TableOrigin origin;
  Node* rows;  // if it lies behind a barrier
};

// Lists the tables that the values may be of, and has each row bring out the number of its own,
// from 1. Null if it cannot.
Node* number_tables(List* values, Node* rows, Level* level, List** tables);

}  // namespace winnow

// Where rows are hidden, a score counts words only in the others. These build the subquery that
// lists them:
//
//     (SELECT winnow.row_set(tableoid, ctid) FROM ...)
#pragma once

#include "planner/binding/table_origin.hpp"

namespace winnow {

// The rows that the table's policies let the role select.
Node* rows_under_policies(const TableOrigin& origin, Level* level);

// The rows behind those of a barrier view, in the table of one of its expressions. `column` is as
// the view's own SELECT would write it, or else reads the view's columns. Null if the view does not
// return a table's rows one by one.
Node* rows_of_view(const RangeTblEntry* view, Node* column, bool is_inside, Level* level);

}  // namespace winnow

// Takes from a subquery what keeps the planner from merging it into the aggregate that reads it,
// where that cannot change the result. ORMs count a page's rows as
//
//     SELECT count(*) FROM (SELECT DISTINCT id, title FROM items WHERE ... ORDER BY posted) AS page
//
// It works from planner_hook, so the statement that loads the library keeps its subqueries.
#pragma once

namespace winnow {

void register_subquery_simplification();

}  // namespace winnow

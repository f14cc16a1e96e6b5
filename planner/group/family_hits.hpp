// Lets the indexes drive a search of a table or of its children. The query is joined to
//
//     SELECT key, max(score 1), max(score 2)
//     FROM (the parent's matches UNION ALL the child's) hit GROUP BY key
//
// which stands in for the parent's search and score, and if it can for the whole child. Plain C.
#pragma once

#include "planner/group/family.hpp"

namespace winnow {

void join_to_hits(::Query* query, const Family& family);

// Whether all that the query needs of its children is that one matches. Then test_children() can
// put `t.body @@@ $1 OR EXISTS (...)` in place of their joins, which the parent's index answers.
bool only_tests_children(const Family& family);
void test_children(::Query* query, const Family& family);

}  // namespace winnow

// Scores whose words come from another table. Plain C.
//
//     FROM queries q JOIN items ON body ||| q.words ORDER BY winnow.score(id) DESC LIMIT 10
//
// Such a score is a placeholder of the join. A search scan that the words drive returns it as one
// more column, and the join then takes that instead of computing it.
#pragma once

#include "executor/search/search_plan.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

// The placeholders whose words the scan is given, in terms of the table or partition.
List* scores_of_joined_words(PlannerInfo* root, RelOptInfo* rel, const ParamPathInfo* parameters);

// Puts them in the targets of a table's paths. For a partitioned one, call it only on the whole.
void return_joined_scores(PlannerInfo* root, RelOptInfo* table);

// Takes their cost off the nested loops that need not compute them.
void discount_joined_scores(PlannerInfo* root, RelOptInfo* join);

// Whether each run of the scan may stop at the query's LIMIT, if its rows come best first. It may
// where each of them is a row of the query, and they rank there as they do among themselves.
SearchPlan::Stop stop_of_each_run(PlannerInfo* root, const RelOptInfo* rel,
                                  const ParamPathInfo* parameters, Node* score);

}  // namespace winnow

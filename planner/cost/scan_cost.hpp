// The cost terms that all scans of a winnow index share.
#pragma once

#include "planner/filter/pushdown.hpp"

namespace winnow {

struct MatchEstimate {
  double docs;     // in the index
  double matches;  // that pass the filter; at least 1
  Cost startup;    // opening the index, evaluating the values, looking up terms
  Cost run;        // finding every match, without ranking it or visiting the table
};

MatchEstimate estimate_matches(PlannerInfo* root, const UsableIndex& index,
                               const Pushdown& pushdown);

// Scoring this many docs, or reading one fast field for each.
Cost scoring_cost(double docs);
Cost column_read_cost(double docs);

// Fetching this many rows from the table, in TID order or not. `loops` is how often a parameterised
// scan is repeated. Quals and the target list are not included.
Cost table_fetch_cost(PlannerInfo* root, const UsableIndex& index, double rows, bool in_tid_order,
                      double loops = 1);

// Checking the visibility of this many matches, which is free on all-visible pages.
Cost visibility_cost(PlannerInfo* root, const UsableIndex& index, double matches);

// Gives the access method its cost function.
void register_index_costs();

}  // namespace winnow

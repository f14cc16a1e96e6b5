// Turns an aggregate request into a scan of one table's best index.
// All of this is plain C: it may raise, so C++ calls it through pg_call().
#pragma once

#include <optional>

#include "planner/aggregate/request.hpp"

namespace winnow {

// A group comes in a row from each segment that has it.
inline constexpr double kUsualSegments = 4;

struct TableScan {
  RelOptInfo* table;
  PathTarget* target;
  AggregatePlan plan;  // whose role is for each path to set
  bool only_counts;
  bool parallel_safe;

  double rows;
  Cost startup;  // which each parallel worker pays too
  Cost run;
};

Node* argument_of(const Aggref* aggregate, int position);

// Nothing for an aggregate function whose state the scan cannot build.
std::optional<AggregateKind> partial_state_kind(Oid aggregate);

// `target` is the request's partial target in terms of `table`, and `groups` how many the whole
// query has. Null unless an index answers every condition, key and aggregate exactly.
TableScan* translate_request(PlannerInfo* root, const AggregateRequest& request, RelOptInfo* table,
                             PathTarget* target, double groups);

}  // namespace winnow

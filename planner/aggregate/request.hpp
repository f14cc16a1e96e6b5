// Reads what a query level groups by and aggregates, apart from any index.
// All of this is plain C: it may raise, so C++ calls it through pg_call().
#pragma once

#include "executor/aggregate/aggregate_plan.hpp"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace winnow {

struct AggregateRequest {
  PathTarget* target;  // of the finished groups
  List* having;
  List* key_conditions;  // which stand for joins, besides the table's own: see key_joins.hpp

  // The scan's row, as aggregate_plan.hpp describes it, and the columns by which to combine such
  // rows.
  PathTarget* partial_target;
  List* group_clause;
  int key_count;
  List* aggregates;  // the Aggrefs, as `target` and `having` have them
  std::span<const GroupingSetSpec> sets;

  // Whether the query, as it was written, has the same answer if rows come more than once.
  bool ignores_repeats;

  // Whether the scan itself must yield a row for a grouping set without keys.
  bool needs_empty_group;

  // What `target` and `having` read besides, as `name` in SELECT name ... GROUP BY id. The scan's
  // row has no place for them.
  List* other_columns;

  // Whether a join above may drop rows. An aggregate's argument or FILTER could fail for those, so
  // the scan must evaluate neither.
  bool has_extra_rows;

  // Where a key is unnest(tags): RestrictInfos on the element, which is their only Var.
  List* element_conditions;
};

// `group_clause` is the query's GROUP BY or DISTINCT. False if such rows cannot be combined.
bool read_grouping(PlannerInfo* root, List* group_clause, PathTarget* target, List* having,
                   AggregateRequest* request);

// For one row of these Aggrefs over all input.
AggregateRequest request_totals(PlannerInfo* root, List* aggregates);

// Replaces the request's aggregates, and their states in the scan's row.
void set_aggregates(PlannerInfo* root, List* aggregates, AggregateRequest* request);

}  // namespace winnow

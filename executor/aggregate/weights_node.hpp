// Custom Scan (Winnow Weights): turns the rows of a join into those that an aggregate scan yields.
//
// Below the join, an aggregate scan has grouped one table by the columns that the join reads. So a
// joined row stands for several, and their number is its weight. In
//
//     SELECT sum(i.votes), sum(p.budget) FROM items i JOIN projects p USING (project)
//
// the first state comes from that scan, and the second is the budget times the weight.
#pragma once

#include "executor/aggregate/aggregate_plan.hpp"

extern "C" {
#include "nodes/extensible.h"
}

namespace winnow {

inline constexpr const char* kWeightsScanName = "Winnow Weights";

extern const CustomScanMethods kWeightsScanMethods;

// The numbers are positions in the child's row.
struct StateSource {
  static constexpr int kNone = -1;

  void fields(auto& visit) { visit(kind, value, weight, limit, collation); }

  AggregateKind kind = AggregateKind::Count;
  int value = kNone;
  int weight = kNone;  // without one the value is the state; a NULL one adds nothing
  int limit = kNone;   // of a facet
  Oid collation = InvalidOid;
};

// The child's row starts with the keys and the other columns. The node's own is as in
// aggregate_plan.hpp, and then has those other columns.
struct WeightsPlan {
  void fields(auto& visit) { visit(key_count, other_count, sets, states); }

  int key_count;
  int other_count;
  std::span<const GroupingSetSpec> sets;  // each gets every row
  std::span<const StateSource> states;
};

}  // namespace winnow

// Divides an aggregate scan's work into passes, each one tally of one set of docs.
//
// A pass yields rows of its own, in which the aggregates of the other passes are NULL: a partial
// state that adds nothing.
#pragma once

#include <optional>
#include <vector>

#include "executor/aggregate/aggregate_plan.hpp"

namespace winnow {

struct TallyPass {
  struct MeasureSpec {
    int32_t field;
    AggregateKind kind;  // IntegerSum for all that an IntegerSummaries serves

    bool operator==(const MeasureSpec&) const = default;
  };
  struct Output {
    size_t aggregate;
    size_t measure;
  };

  const GroupingSetSpec* set;
  int32_t filter;
  std::optional<KeySpec> folded;  // the tally's last key
  std::optional<int32_t> element_field;

  // Positions in the scan's keys: those of the tally, and those that it need not read.
  std::vector<size_t> keys;
  std::vector<size_t> fixed_keys;

  std::vector<MeasureSpec> measures;
  std::vector<Output> outputs;
};

std::vector<TallyPass> plan_tally_passes(const AggregatePlan& plan);

}  // namespace winnow

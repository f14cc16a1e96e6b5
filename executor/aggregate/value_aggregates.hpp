// Works out the aggregates for which winnow.value_counts stands in. Plain C.
#pragma once

#include "executor/aggregate/value_counts.hpp"

extern "C" {
#include "nodes/execnodes.h"
}

namespace winnow {

// Whether that operator finds values of the expression equal just if their images are.
bool images_tell_values_apart(const Node* value, Oid equality);

// Whether it is mode(), a percentile, or a built-in aggregate over the DISTINCT values of its first
// argument, whose others are constants.
bool follows_from_value_counts(const Aggref* aggregate);

class ValueAggregate {
 public:
  // `fraction` is a percentile's. `combiner` is the node that makes the ValueCounts, whose memory
  // for a group serves the aggregate's functions too.
  ValueAggregate(const Aggref* aggregate, ExprState* fraction, AggState* combiner);

  // `counts` is null for no rows. Call it in the per-tuple memory of `context`.
  NullableDatum result(ValueCounts* counts, ExprContext* context);

 private:
  void find_functions(AggState* combiner);
  NullableDatum over_distinct_values(ValueCounts* counts);
  void advance(NullableDatum value, NullableDatum* state, MemoryContext memory);

  const Aggref* aggregate_;
  ExprState* fraction_;
  bool counts_images_ = false;

  FunctionCallInfo transition_ = nullptr;
  FunctionCallInfo final_ = nullptr;
  ImageType state_type_{};
  NullableDatum initial_state_{0, true};
};

}  // namespace winnow

// Builds the partial states of PostgreSQL's own sum and avg, as their combine functions take them.
// The functions allocate in the current memory context, and may throw.
#pragma once

#include <vector>

#include "am/values/codec.hpp"
#include "columnar/tally.hpp"
#include "executor/aggregate/aggregate_plan.hpp"

namespace winnow {

inline constexpr NullableDatum kNullDatum{.value = 0, .isnull = true};

// For IntegerSum, IntegerAverage and BigintSum.
NullableDatum integer_state(AggregateKind kind, const IntegerSummaries::Summary& summary);

// Adds floats in the precision, and with the overflow errors, of the aggregate of that kind.
class FloatSum {
 public:
  // A sum starts from its first value, as from -0, but an average from 0.
  explicit FloatSum(AggregateKind kind)
      : kind_(kind), sum_(kind == AggregateKind::FloatAverage ? 0.0 : -0.0) {}

  void add(Datum value, bool is_float4);
  NullableDatum state() const;

 private:
  void add_for_average(double value);

  AggregateKind kind_;
  double count_ = 0;
  double sum_;
  double squared_deviations_ = 0;
};

class FloatSums final : public Measure {
 public:
  FloatSums(AggregateKind kind, Codec codec) : kind_(kind), codec_(codec) {}

  void add(const Batch& batch, size_t group_count) override;
  size_t memory_used() const override { return sums_.capacity() * sizeof(FloatSum); }

  NullableDatum state(GroupId group) const { return sums_[group].state(); }

 private:
  AggregateKind kind_;
  Codec codec_;
  std::vector<FloatSum> sums_;
};

// The sum has the greatest scale among the values.
class NumericSum {
 public:
  void add(Datum value, uint32_t times);
  NullableDatum state() const;

 private:
  Datum sum_ = 0;
  int64_t count_ = 0;  // of the finite values
  int64_t nan_count_ = 0;
  int64_t infinity_count_ = 0;
  int64_t minus_infinity_count_ = 0;
};

// The state of a count, sum, average, minimum or maximum, from values and how often each comes.
class FoldedState {
 public:
  explicit FoldedState(const AggregateSpec& aggregate)
      : aggregate_(aggregate), floats_(aggregate.kind) {}

  void add(NullableDatum value, uint32_t times);
  NullableDatum state() const;

 private:
  bool is_beyond_extreme(Datum value) const;

  const AggregateSpec& aggregate_;
  IntegerSummaries::Summary integers_;  // whose count is that of all values but NULL
  FloatSum floats_;
  NumericSum numerics_;
  NullableDatum extreme_ = kNullDatum;
};

}  // namespace winnow

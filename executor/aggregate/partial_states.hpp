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
class FloatSums final : public Measure {
 public:
  FloatSums(AggregateKind kind, Codec codec) : kind_(kind), codec_(codec) {}

  void add(const Batch& batch, size_t group_count) override;
  size_t memory_used() const override { return sums_.capacity() * sizeof(Sum); }

  NullableDatum state(GroupId group) const;

 private:
  struct Sum {
    void add_for_average(double value);

    double count = 0;
    double sum = 0;
    double squared_deviations = 0;
  };

  AggregateKind kind_;
  Codec codec_;
  std::vector<Sum> sums_;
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

}  // namespace winnow

#include "executor/aggregate/partial_states.hpp"

#include <cmath>

extern "C" {
#include "catalog/pg_type_d.h"
#include "libpq/pqformat.h"
#include "utils/array.h"
#include "utils/float.h"
#include "utils/fmgrprotos.h"
#include "utils/numeric.h"
#include "utils/typcache.h"
}

namespace winnow {
namespace {

// These four are plain C.
Datum array_of(Oid type, std::span<Datum> values) {
  return PointerGetDatum(construct_array(values.data(), static_cast<int>(values.size()), type,
                                         sizeof(int64), true, TYPALIGN_DOUBLE));
}

Datum numeric_of(int64 value) { return NumericGetDatum(int64_to_numeric(value)); }

Datum wide_numeric_of(__int128 value) {
  constexpr int64 kUnit = 1'000'000'000'000'000'000;
  const Datum low = numeric_of(static_cast<int64>(value % kUnit));
  if (value / kUnit == 0) return low;
  const Datum high = numeric_of(static_cast<int64>(value / kUnit));
  return DirectFunctionCall2(numeric_add, DirectFunctionCall2(numeric_mul, high, numeric_of(kUnit)),
                             low);
}

// Starts a serialised sum. It has the numeric's binary form, with the four header fields widened.
// Returns the last of those, the scale.
int begin_sum_state(StringInfo out, int64 count, Datum sum) {
  const bytea* sent = DatumGetByteaP(DirectFunctionCall1(numeric_send, sum));
  StringInfoData in{.data = const_cast<char*>(VARDATA(sent)),
                    .len = static_cast<int>(VARSIZE(sent) - VARHDRSZ)};
  pq_begintypsend(out);
  pq_sendint64(out, count);
  int field = 0;
  for (const bool is_signed : {false, true, false, false}) {
    field = static_cast<int>(pq_getmsgint(&in, sizeof(int16)));
    pq_sendint32(out, is_signed ? static_cast<int16>(field) : field);
  }
  pq_sendbytes(out, in.data + in.cursor, in.len - in.cursor);
  return field;
}

template <class Float>
Float checked_sum(Float a, Float b) {
  const Float sum = a + b;
  if (std::isinf(sum) && !std::isinf(a) && !std::isinf(b)) pg_call([] { float_overflow_error(); });
  return sum;
}

}  // namespace

NullableDatum integer_state(AggregateKind kind, const IntegerSummaries::Summary& summary) {
  if (summary.count == 0) return kNullDatum;
  const Datum narrow_sum = Int64GetDatum(static_cast<int64>(summary.sum));
  if (kind == AggregateKind::IntegerSum) return {narrow_sum, false};
  return {pg_call([&] {
            if (kind == AggregateKind::IntegerAverage) {
              Datum state[] = {Int64GetDatum(summary.count), narrow_sum};
              return array_of(INT8OID, state);
            }
            StringInfoData out;
            begin_sum_state(&out, summary.count, wide_numeric_of(summary.sum));
            return PointerGetDatum(pq_endtypsend(&out));
          }),
          false};
}

// The Youngs-Cramer update. An average ignores the deviations, but fails if they overflow.
void FloatSum::add_for_average(double value) {
  const bool was_finite = std::isfinite(sum_) && std::isfinite(value);
  sum_ = checked_sum(sum_, value);
  if (!was_finite) {
    squared_deviations_ = NAN;
  } else if (count_ > 0) {
    const double deviation = value * (count_ + 1) - sum_;
    squared_deviations_ += deviation * deviation / (count_ * (count_ + 1));
    if (std::isinf(squared_deviations_)) pg_call([] { float_overflow_error(); });
  }
}

void FloatSum::add(Datum value, bool is_float4) {
  if (kind_ == AggregateKind::Float4Sum) {
    sum_ = checked_sum(static_cast<float>(sum_), DatumGetFloat4(value));
  } else if (kind_ == AggregateKind::Float8Sum) {
    sum_ = checked_sum(sum_, DatumGetFloat8(value));
  } else {
    add_for_average(is_float4 ? DatumGetFloat4(value) : DatumGetFloat8(value));
  }
  ++count_;
}

NullableDatum FloatSum::state() const {
  if (count_ == 0) return kNullDatum;
  if (kind_ == AggregateKind::Float4Sum) return {Float4GetDatum(static_cast<float>(sum_)), false};
  if (kind_ == AggregateKind::Float8Sum) return {Float8GetDatum(sum_), false};
  Datum state[] = {Float8GetDatum(count_), Float8GetDatum(sum_),
                   Float8GetDatum(squared_deviations_)};
  return {pg_call([&] { return array_of(FLOAT8OID, state); }), false};
}

void FloatSums::add(const Batch& batch, size_t group_count) {
  sums_.resize(group_count, FloatSum(kind_));
  const bool is_float4 = codec_.type() == ValueType::Float4;
  for (size_t i = 0; i < batch.size; ++i) {
    sums_[batch.groups[i]].add(codec_.from_integer(batch.values[i]), is_float4);
  }
}

void NumericSum::add(Datum value, uint32_t times) {
  pg_call([&] {
    if (numeric_is_nan(DatumGetNumeric(value))) {
      nan_count_ += times;
      return;
    }
    if (numeric_is_inf(DatumGetNumeric(value))) {
      const bool is_negative = DatumGetBool(DirectFunctionCall2(numeric_lt, value, numeric_of(0)));
      (is_negative ? minus_infinity_count_ : infinity_count_) += times;
      return;
    }
    if (times > 1) value = DirectFunctionCall2(numeric_mul, value, numeric_of(times));
    sum_ = count_ == 0 ? value : DirectFunctionCall2(numeric_add, sum_, value);
    count_ += times;
  });
}

NullableDatum NumericSum::state() const {
  if (count_ + nan_count_ + infinity_count_ + minus_infinity_count_ == 0) return kNullDatum;
  return {pg_call([&] {
            StringInfoData out;
            const int scale = begin_sum_state(&out, count_, count_ == 0 ? numeric_of(0) : sum_);
            pq_sendint32(&out, scale);
            pq_sendint64(&out, count_);  // of that scale, which only a moving window reads
            pq_sendint64(&out, nan_count_);
            pq_sendint64(&out, infinity_count_);
            pq_sendint64(&out, minus_infinity_count_);
            return PointerGetDatum(pq_endtypsend(&out));
          }),
          false};
}

bool FoldedState::is_beyond_extreme(Datum value) const {
  const int order = pg_call([&] {
    TypeCacheEntry* type = lookup_type_cache(aggregate_.type, TYPECACHE_CMP_PROC_FINFO);
    return DatumGetInt32(
        FunctionCall2Coll(&type->cmp_proc_finfo, aggregate_.collation, value, extreme_.value));
  });
  return aggregate_.kind == AggregateKind::Minimum ? order < 0 : order > 0;
}

void FoldedState::add(NullableDatum value, uint32_t times) {
  if (value.isnull) return;
  integers_.count += times;
  const Oid type = aggregate_.type;
  switch (aggregate_.kind) {
    case AggregateKind::IntegerSum:
    case AggregateKind::IntegerAverage:
    case AggregateKind::BigintSum:
      integers_.sum += __int128{times} * (type == INT2OID   ? DatumGetInt16(value.value)
                                          : type == INT4OID ? DatumGetInt32(value.value)
                                                            : DatumGetInt64(value.value));
      break;
    case AggregateKind::Minimum:
    case AggregateKind::Maximum:
      if (extreme_.isnull || is_beyond_extreme(value.value)) extreme_ = value;
      break;
    case AggregateKind::Float4Sum:
    case AggregateKind::Float8Sum:
    case AggregateKind::FloatAverage:
      // A product would be rounded in another way.
      for (uint32_t i = 0; i < times; ++i) floats_.add(value.value, type == FLOAT4OID);
      break;
    case AggregateKind::NumericSum:
      numerics_.add(value.value, times);
      break;
    default:
      break;
  }
}

NullableDatum FoldedState::state() const {
  switch (aggregate_.kind) {
    case AggregateKind::Count:
      return {Int64GetDatum(integers_.count), false};
    case AggregateKind::Minimum:
    case AggregateKind::Maximum:
      return extreme_;
    case AggregateKind::Float4Sum:
    case AggregateKind::Float8Sum:
    case AggregateKind::FloatAverage:
      return floats_.state();
    case AggregateKind::NumericSum:
      return numerics_.state();
    default:
      return integer_state(aggregate_.kind, integers_);
  }
}

}  // namespace winnow

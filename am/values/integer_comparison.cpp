// Comparisons on fields that store integers. The operand is placed among the stored values, by
// arithmetic or by bisecting with PostgreSQL's own comparison, so nothing is ever rounded.
#include <algorithm>
#include <cmath>

#include "am/values/bisect.hpp"
#include "am/values/comparison.hpp"
#include "am/values/filter_algebra.hpp"
#include "am/values/float_key.hpp"

extern "C" {
#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_enum.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/datetime.h"
#include "utils/float.h"
#include "utils/fmgroids.h"
#include "utils/fmgrprotos.h"
#include "utils/numeric.h"
#include "utils/timestamp.h"
}

namespace winnow {
namespace {

using Ranges = std::vector<IntegerRange>;

constexpr IntegerRange kAllIntegers{INT64_MIN, INT64_MAX};

// Further than any time zone that PostgreSQL accepts is from UTC.
constexpr int64_t kZoneReachDays = 8;

// The stored values in [first_equal, first_greater) equal the operand.
struct Place {
  static Place at(Wide stored) { return {stored, stored + 1}; }
  static Place just_before(Wide stored) { return {stored, stored}; }

  Wide first_equal;
  Wide first_greater;
};

// Adds the values of `domain` that satisfy the comparison.
void add_range(Strategy strategy, Place place, IntegerRange domain, Ranges& ranges) {
  Wide low = domain.low;
  Wide high = domain.high;
  if (!accepts_order(strategy, -1)) {
    low = std::max(low, accepts_order(strategy, 0) ? place.first_equal : place.first_greater);
  }
  if (!accepts_order(strategy, 1)) {
    high =
        std::min(high, (accepts_order(strategy, 0) ? place.first_greater : place.first_equal) - 1);
  }
  if (low <= high) ranges.push_back({static_cast<int64_t>(low), static_cast<int64_t>(high)});
}

// `order` compares a stored value with the operand, and never decreases over `domain`.
template <class Order>
Place place_by_order(IntegerRange domain, Order order) {
  const Wide first = bisect(domain.low, domain.high, [&](int64_t v) { return order(v) >= 0; });
  if (first > domain.high || order(static_cast<int64_t>(first)) > 0) {
    return Place::just_before(first);
  }
  if (first == domain.high || order(static_cast<int64_t>(first + 1)) > 0) return Place::at(first);
  return {first, bisect(first, domain.high, [&](int64_t v) { return order(v) > 0; })};
}

double float_of(const Operand& operand) {
  return operand.type == FLOAT4OID ? DatumGetFloat4(operand.value) : DatumGetFloat8(operand.value);
}

Place place_among_integers(IntegerRange domain, const Operand& operand) {
  switch (operand.type) {
    case INT2OID:
      return Place::at(DatumGetInt16(operand.value));
    case INT4OID:
      return Place::at(DatumGetInt32(operand.value));
    case INT8OID:
      return Place::at(DatumGetInt64(operand.value));
    case NUMERICOID: {
      const Datum number = NumericGetDatum(DatumGetNumeric(operand.value));
      return place_by_order(domain, [&](int64_t stored) {
        Numeric candidate = int64_to_numeric(stored);
        const Datum order = DirectFunctionCall2(numeric_cmp, NumericGetDatum(candidate), number);
        pfree(candidate);
        return DatumGetInt32(order);
      });
    }
    default:
      return place_by_order(domain, [&](int64_t stored) {
        return float8_cmp_internal(static_cast<double>(stored), float_of(operand));
      });
  }
}

template <class Float>
Place place_of_float(Float value) {
  return value == 0 ? Place{kMinusZeroKey<Float>, 1} : Place::at(float_key(value));
}

Place place_among_float4s(const Operand& operand) {
  if (operand.type == FLOAT4OID) return place_of_float(DatumGetFloat4(operand.value));
  return place_by_order({kMinusInfinityKey<float>, kNanKey<float>}, [&](int64_t stored) {
    return float8_cmp_internal(float_from_key<float>(stored), float_of(operand));
  });
}

// A float that has the number's place among all small whole numbers and the infinities.
double among_whole_numbers(Datum number) {
  constexpr double kLarge = 1e15;
  const Datum floor = DirectFunctionCall1(numeric_floor, number);
  const double whole = DatumGetFloat8(DirectFunctionCall1(numeric_float8_no_overflow, floor));
  if (std::isnan(whole) || numeric_is_inf(DatumGetNumeric(floor))) return whole;
  const bool is_whole = DatumGetBool(DirectFunctionCall2(numeric_eq, number, floor));
  return std::clamp(whole, -kLarge, kLarge) + (is_whole ? 0 : 0.5);
}

Place place_among_dates(const Operand& operand) {
  if (operand.type == DATEOID) return Place::at(DatumGetDateADT(operand.value));
  const Timestamp time = DatumGetTimestamp(operand.value);
  if (TIMESTAMP_IS_NOBEGIN(time)) return Place::at(DATEVAL_NOBEGIN);
  if (TIMESTAMP_IS_NOEND(time)) return Place::at(DATEVAL_NOEND);

  const int64_t day = time / USECS_PER_DAY;
  const int64_t first_valid_day = DATETIME_MIN_JULIAN - POSTGRES_EPOCH_JDATE;
  const IntegerRange near{std::max(day - kZoneReachDays - 1, first_valid_day),
                          day + kZoneReachDays + 1};
  return place_by_order(near, [&](int64_t stored) {
    const auto date = static_cast<DateADT>(stored);
    return operand.type == TIMESTAMPOID ? date_cmp_timestamp_internal(date, time)
                                        : date_cmp_timestamptz_internal(date, time);
  });
}

// Not for a finite timestamptz among timestamps, which has no one place.
Place place_among_timestamps(bool zoned, const Operand& operand) {
  Timestamp time = 0;
  int overflow = 0;
  if (operand.type == DATEOID) {
    const DateADT date = DatumGetDateADT(operand.value);
    time = zoned ? date2timestamptz_opt_overflow(date, &overflow)
                 : date2timestamp_opt_overflow(date, &overflow);
  } else {
    time = DatumGetTimestamp(operand.value);
    if (zoned && operand.type == TIMESTAMPOID) {
      time = timestamp2timestamptz_opt_overflow(time, &overflow);
    }
  }
  // What is out of range lies between the finite values and an infinity.
  if (overflow > 0) return Place::just_before(DT_NOEND);
  if (overflow < 0) return Place::just_before(DT_NOBEGIN + 1);
  return Place::at(time);
}

Place place_of(const Codec& codec, const Operand& operand) {
  switch (codec.type()) {
    case ValueType::Int2:
      return place_among_integers({INT16_MIN, INT16_MAX}, operand);
    case ValueType::Int4:
      return place_among_integers({INT32_MIN, INT32_MAX}, operand);
    case ValueType::Int8:
      return place_among_integers(kAllIntegers, operand);
    case ValueType::Float4:
      return place_among_float4s(operand);
    case ValueType::Float8:
      return place_of_float(operand.type == NUMERICOID ? among_whole_numbers(operand.value)
                                                       : float_of(operand));
    case ValueType::Date:
      return place_among_dates(operand);
    case ValueType::Timestamp:
      return place_among_timestamps(false, operand);
    case ValueType::TimestampTz:
      return place_among_timestamps(true, operand);
    default:
      return Place::at(codec.to_integer(operand.value));
  }
}

// What turns a finite local time into UTC in the session's time zone.
int64_t shift_to_utc(Timestamp local) {
  const Timestamp valid = std::clamp<Timestamp>(local, MIN_TIMESTAMP, END_TIMESTAMP - 1);
  return pg_call([&] {
    pg_tm fields{};
    fsec_t fraction = 0;
    if (timestamp2tm(valid, nullptr, &fields, &fraction, nullptr, nullptr) != 0) {
      elog(ERROR, "could not split a valid timestamp into fields");
    }
    return DetermineTimeZoneOffset(&fields, session_timezone) * USECS_PER_SEC;
  });
}

// Local time does not keep its order in UTC: on the night that clocks go forward, 02:30 is read as
// later than 03:00. So the local times near the instant are cut wherever the zone's offset changes,
// and each stretch is compared by itself. Like PostgreSQL, this takes changes to be days apart.
Ranges compare_local_times(Strategy strategy, TimestampTz instant) {
  const auto clamped = [](Wide time) {
    return static_cast<Timestamp>(std::clamp<Wide>(time, MIN_TIMESTAMP, END_TIMESTAMP));
  };
  const Wide local = Wide{instant} - shift_to_utc(instant);
  const Timestamp end = clamped(local + 2 * USECS_PER_DAY);

  Ranges ranges;
  Timestamp stretch = DT_NOBEGIN;
  Timestamp probe = clamped(local - 2 * USECS_PER_DAY);
  int64_t shift = shift_to_utc(probe);
  while (probe < end) {
    Timestamp next = clamped(Wide{probe} + USECS_PER_DAY);
    if (shift_to_utc(next) != shift) {
      next = static_cast<Timestamp>(
          bisect(probe, next, [&](Timestamp time) { return shift_to_utc(time) != shift; }));
      add_range(strategy, Place::at(Wide{instant} - shift), {stretch, next - 1}, ranges);
      stretch = next;
      shift = shift_to_utc(next);
    }
    probe = next;
  }
  add_range(strategy, Place::at(Wide{instant} - shift), {stretch, DT_NOEND}, ranges);
  return ranges;
}

Ranges compare_enum_labels(const Codec& codec, Strategy strategy, Oid operand) {
  const List* labels = pg_call([&] { return current_enum_labels(codec.base_type()); });
  Ranges ranges;
  for (int i = 0; i < list_length(labels); ++i) {
    const Oid label = list_nth_oid(labels, i);
    if (accepts_order(strategy, codec.compare(label, operand))) ranges.push_back({label, label});
  }
  return ranges;
}

}  // namespace

// A label may have been added, and used, since this backend last took in catalog changes. So the
// labels are read from the catalog, whose snapshot is no older than the query's, not from a cache.
List* current_enum_labels(Oid type) {
  ScanKeyData key;
  ScanKeyInit(&key, Anum_pg_enum_enumtypid, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(type));
  Relation catalog = table_open(EnumRelationId, AccessShareLock);
  SysScanDesc scan = systable_beginscan(catalog, EnumTypIdLabelIndexId, true, nullptr, 1, &key);
  List* labels = NIL;
  while (HeapTuple tuple = systable_getnext(scan)) {
    labels = lappend_oid(labels, reinterpret_cast<Form_pg_enum>(GETSTRUCT(tuple))->oid);
  }
  systable_endscan(scan);
  table_close(catalog, AccessShareLock);
  return labels;
}

Filter compare_integer_field(const IndexColumn& column, Strategy strategy, const Operand& operand) {
  const Codec& codec = column.codec;
  Ranges ranges;
  if (codec.type() == ValueType::Enum && strategy != Strategy::Equal) {
    ranges = compare_enum_labels(codec, strategy, DatumGetObjectId(operand.value));
  } else if (codec.type() == ValueType::Timestamp && operand.type == TIMESTAMPTZOID &&
             !TIMESTAMP_NOT_FINITE(DatumGetTimestampTz(operand.value))) {
    ranges = compare_local_times(strategy, DatumGetTimestampTz(operand.value));
  } else {
    add_range(strategy, pg_call([&] { return place_of(codec, operand); }), kAllIntegers, ranges);
  }
  return in_ranges(column.field, std::move(ranges));
}

}  // namespace winnow

#include "executor/aggregate/segment_values.hpp"

#include "am/pg/data_errors.hpp"

extern "C" {
#include "executor/executor.h"
#include "pgtime.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"
}

namespace winnow {
namespace {

// About the years 1 to 9999, far from where truncating a timestamp can leave its range.
constexpr Buckets::Floors kSafeTimestamps{-1999 * 365 * USECS_PER_DAY, 7999 * 365 * USECS_PER_DAY};

// Plain C. Null unless the name is surely no abbreviation, which SQL functions would try first.
pg_tz* zone_named(NullableDatum name) {
  if (name.isnull) return nullptr;
  const char* zone = text_to_cstring(DatumGetTextPP(name.value));
  return strchr(zone, '/') != nullptr || pg_strcasecmp(zone, "UTC") == 0 ? pg_tzset(zone) : nullptr;
}

// The same for all instants between two transitions of the zone. Across one, a clock can go back
// into a day that it has left.
int64_t era_of(TimestampTz instant, const pg_tz* zone) {
  if (TIMESTAMP_NOT_FINITE(instant)) return instant;
  const pg_time_t second = timestamptz_to_time_t(instant) - (instant % USECS_PER_SEC < 0 ? 1 : 0);
  long offset = 0;
  int is_summer = 0;
  pg_time_t transition = 0;
  const int found =
      pg_next_dst_boundary(&second, &offset, &is_summer, &transition, &offset, &is_summer, zone);
  if (found < 0) return instant;
  return found == 0 ? INT64_MAX - 1 : transition;
}

}  // namespace

TermCursor& SegmentValues::cursor(int32_t field) {
  std::optional<TermCursor>& cursor = cursors_[field];
  return cursor ? *cursor : cursor.emplace(segment_->terms(static_cast<FieldId>(field)).cursor());
}

std::string_view SegmentValues::term(int32_t field, int64_t ordinal) {
  TermCursor& terms = cursor(field);
  check_stored(ordinal >= 0 && ordinal <= UINT32_MAX && terms.seek(static_cast<TermId>(ordinal)),
               "a column refers to a term that its dictionary lacks");
  return terms.term();
}

std::optional<int64_t> SegmentValues::ordinal(int32_t field, std::string_view term) {
  TermCursor& terms = cursor(field);
  if (!terms.seek(term) || terms.term() != term) return std::nullopt;
  return static_cast<uint32_t>(terms.id());
}

Datum SegmentValues::restore(int32_t field, int64_t stored) {
  const Codec& codec = this->codec(field);
  return codec.traits().has_integers() ? codec.from_integer(stored)
                                       : codec.from_bytes(term(field, stored));
}

NullableDatum SegmentValues::key_value(const KeySpec& key, std::optional<int64_t> stored) {
  NullableDatum value{0, true};
  if (key.field != kNoField && codec(key.field).traits().is_set()) {
    if (element_ != kNullElement) value = {codec(key.field).from_bytes(element_), false};
  } else if (stored) {
    value = {restore(key.field, *stored), false};
  }
  return key.expression == kNoExpression ? value : evaluate(key.expression, value);
}

bool SegmentValues::holds(const KeySpec& condition, std::optional<int64_t> stored) {
  MemoryContext scratch = context_->node->ps.ps_ExprContext->ecxt_per_tuple_memory;
  MemoryContextReset(scratch);
  MemoryContext previous = MemoryContextSwitchTo(scratch);
  const NullableDatum truth = key_value(condition, stored);
  MemoryContextSwitchTo(previous);
  return !truth.isnull && DatumGetBool(truth.value);
}

NullableDatum SegmentValues::evaluate(ExpressionId expression, NullableDatum field_value) {
  ExprContext* context = context_->node->ps.ps_ExprContext;
  context->domainValue_datum = field_value.value;
  context->domainValue_isNull = field_value.isnull;
  return pg_call([&] {
    NullableDatum result;
    result.value = ExecEvalExprSwitchContext(
        list_nth_node(ExprState, context_->expressions, expression), context, &result.isnull);
    return result;
  });
}

std::optional<Buckets> SegmentValues::buckets(const KeySpec& key) {
  if (key.bucket == kNoExpression) return std::nullopt;
  const auto state_of = [&](ExpressionId id) {
    return list_nth_node(ExprState, context_->expressions, id);
  };
  // A key without an expression is below a join, and must fail only for the rows that are joined.
  // Once its unit and zone have been evaluated, only a function of times can fail.
  if (key.expression == kNoExpression) {
    const auto computes = [&] { return only_computes(state_of(key.bucket)->expr, nullptr); };
    if (!succeeds(
            [&] {
              evaluate(key.bucket, {0, true});
            },
            computes) ||
        !succeeds(
            [&] {
              evaluate(key.bucket, {0, false});
            },
            [] { return true; })) {
      return std::nullopt;
    }
  }
  const pg_tz* zone = key.bucket_has_zone ? session_timezone : nullptr;
  if (key.zone_name != kNoExpression) {
    const auto name = try_to_evaluate(state_of(key.zone_name), context_->node->ps.ps_ExprContext);
    zone = name ? pg_call([&] { return zone_named(*name); }) : nullptr;
    if (zone == nullptr) return std::nullopt;
  }
  const ValueType type = codec(key.field).type();
  const bool is_timestamp = type == ValueType::Timestamp || type == ValueType::TimestampTz;
  const auto label_of = [this, key, zone, is_timestamp](int64_t stored) {
    if (is_timestamp && !kSafeTimestamps.contain(stored)) {
      return Buckets::Label(stored, INT64_MIN);
    }
    MemoryContext scratch = context_->node->ps.ps_ExprContext->ecxt_per_tuple_memory;
    MemoryContextReset(scratch);
    MemoryContext previous = MemoryContextSwitchTo(scratch);
    const NullableDatum bucket = evaluate(key.bucket, {restore(key.field, stored), false});
    MemoryContextSwitchTo(previous);
    if (bucket.isnull) return Buckets::Label(0, 0);  // another argument is NULL, so all results are
    return Buckets::Label(static_cast<int64_t>(bucket.value),
                          zone != nullptr ? era_of(stored, zone) : 0);
  };
  return Buckets(label_of, key.bucket_is_floor ? kSafeTimestamps : Buckets::Floors{});
}

}  // namespace winnow

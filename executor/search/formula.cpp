#include "executor/search/formula.hpp"

#include <algorithm>

#include "am/pg/data_errors.hpp"
#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "am/pg/scratch_memory.hpp"
#include "am/values/float_key.hpp"
#include "am/values/numeric_key.hpp"

extern "C" {
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"
}

namespace winnow {
namespace {

using Op = FormulaStep::Op;
using Type = FormulaStep::Type;

constexpr double kExactIntegers = 0x1p53;
constexpr double kMostMicroseconds = 1e17;  // some 3,000 years
constexpr double kHugeDouble = 1e300;
constexpr size_t kRememberedNumerics = 256;

Bounds as_integer(const Bounds& a, double limit) {
  const bool is_exact = a.low > -kExactIntegers && a.high < kExactIntegers;
  return bounds::within(is_exact ? a : bounds::widen(a, 0x1p-50), limit);
}

// A quotient, a root or a logarithm has 16 digits or so, but a power may have just 16 places.
Bounds as_numeric(const Bounds& a, double error = 1e-12) {
  return bounds::widen(bounds::within(a, kHugeDouble, 1 / kHugeDouble), error, 1e-16);
}

Bounds rounded(const Bounds& a, Type type) {
  switch (type) {
    case Type::Unchanged:
      return a;
    case Type::Int2:
      return bounds::within(a, INT16_MAX);
    case Type::Int4:
      return bounds::within(a, INT32_MAX);
    case Type::Int8:
      return as_integer(a, 9e18);
    case Type::Time:
      return as_integer(a, kMostMicroseconds);
    case Type::Float4:
      return bounds::as_float(a);
    case Type::Float8:
      return bounds::within(a, kHugeDouble, 1 / kHugeDouble);
    case Type::Numeric:
      return as_numeric(a);
    case Type::SixDigits:
      return as_numeric(a, 1e-5);
  }
  return Bounds::unknown();
}

Bounds apply(const FormulaStep& step, const Bounds* results) {
  const Bounds& a = results[step.a];
  const Bounds& b = results[step.b];
  const double gap = step.type == Type::Int8 ? 1 : 0;
  switch (step.op) {
    case Op::Convert:
      return a;
    case Op::Negate:
      return bounds::negate(a);
    case Op::Absolute:
      return bounds::absolute(a);
    case Op::Logarithm:
      return bounds::logarithm(a);
    case Op::Exponential:
      return bounds::exponential(a);
    case Op::SquareRoot:
      return bounds::square_root(a);
    case Op::RoundDown:
      return bounds::round_down(a);
    case Op::RoundToNearest:
      return bounds::round_to_nearest(a);
    case Op::Truncate:
      return bounds::truncate(a);
    case Op::IsNull:
      return bounds::is_null(a);
    case Op::Not:
      return bounds::opposite(a);
    case Op::Add:
      return bounds::add(a, b);
    case Op::Multiply:
      return bounds::multiply(a, b);
    case Op::Divide:
      return bounds::divide(a, b);
    case Op::Power:
      return bounds::power(a, b);
    case Op::Greatest:
      return bounds::greatest(a, b);
    case Op::Coalesce:
      return bounds::coalesce(a, b);
    case Op::Hull:
      return bounds::hull(a, b);
    case Op::Less:
      return bounds::less(a, b);
    case Op::Equal:
      return bounds::equal(a, b);
    case Op::And:
      return bounds::both(a, b);
    case Op::AtLeast:
      return bounds::at_least(a, b);
    case Op::Above:
      return bounds::above(a, b, gap);
    case Op::OtherThan:
      return bounds::other_than(a, b, gap);
    case Op::Choose:
      return bounds::choose(a, b, results[step.c]);
    default:
      return Bounds::unknown();
  }
}

Bounds of_double(double value) {
  return std::isfinite(value) ? Bounds::of(value) : Bounds::unknown();
}

// A whole number is kept exact, as the exponent of a square must be.
Bounds of_numeric(Datum numeric) {
  const Bounds value = of_double(pg_call(
      [&] { return DatumGetFloat8(DirectFunctionCall1(numeric_float8_no_overflow, numeric)); }));
  const bool is_whole =
      value.low == std::trunc(value.low) && std::abs(value.low) < 1e9 &&
      pg_call([&] { return DatumGetInt32(DirectFunctionCall1(numeric_min_scale, numeric)) == 0; });
  if (is_whole) return value;
  return value.low == 0 ? Bounds::unknown() : as_numeric(value);
}

// Months differ in length, and days do where the clocks change.
Bounds of_duration(const Interval& duration) {
  const auto days = [&](double in_month) { return duration.month * in_month + duration.day; };
  const double doubt = duration.month != 0 ? 3 : duration.day != 0 ? 1 : 0;
  const auto time = static_cast<double>(duration.time);
  return as_integer({time + (std::min(days(28), days(31)) - doubt) * USECS_PER_DAY,
                     time + (std::max(days(28), days(31)) + doubt) * USECS_PER_DAY},
                    kMostMicroseconds);
}

}  // namespace

Bounds bounds_of_stored(ValueType type, int64_t stored) {
  const Bounds number = Bounds::of(static_cast<double>(stored));
  switch (type) {
    case ValueType::Float4:
      return of_double(float_from_key<float>(stored));
    case ValueType::Float8:
      return of_double(float_from_key<double>(stored));
    case ValueType::Date:
      return as_integer(Bounds::of(number.low * USECS_PER_DAY), kMostMicroseconds);
    case ValueType::Timestamp:
    case ValueType::TimestampTz:
      return as_integer(number, kMostMicroseconds);
    default:
      return as_integer(number, HUGE_VAL);
  }
}

Bounds bounds_of_numeric(std::string_view stored) {
  const ScratchMemory memory;
  return of_numeric(read_scaled_numeric(stored));
}

Formula::Formula(PlanState* scan, const FormulaPlan& plan, const IndexColumns& columns)
    : scan_(scan), plan_(plan), columns_(columns) {
  for (Expr* value : items_of<Expr>(plan.values)) {
    states_.push_back(IsA(value, Const) ? nullptr
                                        : pg_call([&] { return ExecInitExpr(value, scan); }));
  }

  const std::array groups{&by_segment_, &by_doc_, &by_score_};
  std::vector<int> group_of;
  for (const FormulaStep& step : plan.steps) {
    if (step.is_leaf()) {
      group_of.push_back(step.op == Op::Score ? 2 : step.op == Op::Field ? 1 : 0);
    } else {
      const int group = std::max({group_of[step.a], group_of[step.b], group_of[step.c]});
      groups[group]->push_back(static_cast<int>(group_of.size()));
      group_of.push_back(group);
    }
  }
}

void Formula::read_values() {
  const ScratchMemory memory;
  while (values_.size() < states_.size()) {
    Node* expression = items_of(plan_.values)[values_.size()];
    ExprState* state = states_[values_.size()];
    const std::optional<NullableDatum> result =
        state != nullptr ? try_to_evaluate(state, scan_->ps_ExprContext)
                         : NullableDatum{castNode(Const, expression)->constvalue,
                                         castNode(Const, expression)->constisnull};
    if (!result) {
      values_.push_back({Bounds::unknown()});
      continue;
    }
    const NullableDatum datum = *result;
    const Oid type = pg_call([&] { return getBaseType(exprType(expression)); });

    Value value;
    if (datum.isnull) {
      value.number = Bounds::null();
    } else if (type == INTERVALOID) {
      value.number = of_duration(*DatumGetIntervalP(datum.value));
    } else if (type == NUMERICOID) {
      value.number = of_numeric(datum.value);
    } else if (const Codec codec = Codec::for_type(type, -1).value();
               codec.traits().has_integers()) {
      value.number = bounds_of_stored(codec.type(), codec.to_integer(datum.value));
    } else {
      std::string buffer;
      value.term = codec.to_bytes(datum.value, buffer);
    }
    values_.push_back(std::move(value));
  }
}

SegmentFormula::SegmentFormula(Formula& formula, const Segment& segment)
    : formula_(formula), segment_(segment), results_(formula.plan_.steps.size()) {
  formula.read_values();
  for (int i = 0; i < std::ssize(results_); ++i) {
    const FormulaStep& step = formula.plan_.steps[i];
    if (step.op == Op::Score) {
      scores_.push_back(i);
    } else if (step.op == Op::Field) {
      const auto field = static_cast<FieldId>(step.a);
      inputs_.push_back({i, field, formula.columns_[field].codec.type(), segment.column(field)});
    } else if (step.op == Op::Value) {
      results_[i] = formula.values_[step.a].number;
    } else if (step.op == Op::TermPlace) {
      results_[i] = place_of(formula.values_[step.a], static_cast<FieldId>(step.b));
    } else if (step.op == Op::AnyTruth) {
      results_[i] = {0, 1, true};
    }
  }
  run(formula.by_segment_);
}

// One that the segment lacks lies between two ordinals.
Bounds SegmentFormula::place_of(const Formula::Value& value, FieldId field) const {
  if (!value.term) return value.number;
  const TermField terms = segment_.terms(field);
  TermCursor cursor = terms.cursor();
  if (!cursor.seek(*value.term)) return Bounds::of(terms.term_count());
  return Bounds::of(static_cast<uint32_t>(cursor.id()) - (cursor.term() == *value.term ? 0 : 0.5));
}

Bounds SegmentFormula::value_of(Input& input, int64_t stored) {
  if (input.type != ValueType::Numeric) return bounds_of_stored(input.type, stored);
  input.numerics.resize(kRememberedNumerics, {-1, Bounds::unknown()});
  auto& [ordinal, value] = input.numerics[static_cast<size_t>(stored) % kRememberedNumerics];
  if (ordinal != stored) {
    TermCursor cursor = segment_.terms(input.field).cursor();
    check_stored(stored >= 0 && stored <= UINT32_MAX && cursor.seek(static_cast<TermId>(stored)),
                 "a column names a number that its dictionary lacks");
    value = bounds_of_numeric(cursor.term());
    ordinal = stored;
  }
  return value;
}

Bounds SegmentFormula::values_of(Input& input, IntegerRange stored) {
  if (stored.low > stored.high) return {};
  return bounds::hull(value_of(input, stored.low), value_of(input, stored.high));
}

void SegmentFormula::run(std::span<const int> steps) {
  for (const int position : steps) {
    const FormulaStep& step = formula_.plan_.steps[position];
    results_[position] = rounded(apply(step, results_.data()), step.type);
  }
}

void SegmentFormula::move_to(DocId doc) {
  for (Input& input : inputs_) {
    const std::optional<int64_t> stored = input.column.get(doc);
    results_[input.step] = stored ? value_of(input, *stored) : Bounds::null();
  }
  run(formula_.by_doc_);
}

void SegmentFormula::move_to(DocId begin, DocId end) {
  for (Input& input : inputs_) {
    IntegerRange stored{INT64_MAX, INT64_MIN};
    bool has_null = false;
    for (DocId doc = window_start(begin); doc < end; doc += kZoneDocs) {
      const Zone& zone = input.column.zone_of(doc);
      stored = {std::min(stored.low, zone.min), std::max(stored.high, zone.max)};
      has_null |= zone.null_count > 0;
    }
    results_[input.step] = values_of(input, stored);
    results_[input.step].has_null = has_null;
  }
  run(formula_.by_doc_);
}

void SegmentFormula::move_to_values(std::optional<IntegerRange> stored) {
  Input& input = inputs_.front();
  results_[input.step] = stored ? values_of(input, *stored) : Bounds::null();
  run(formula_.by_doc_);
}

const Bounds& SegmentFormula::result(float low, float high) {
  for (const int step : scores_) results_[step] = {low, high};
  run(formula_.by_score_);
  return results_.back();
}

}  // namespace winnow

#include "executor/search/key_expression.hpp"

#include <algorithm>

#include "am/pg/data_errors.hpp"
#include "am/pg/expressions.hpp"
#include "am/pg/scratch_memory.hpp"
#include "am/values/float_key.hpp"

extern "C" {
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
}

namespace winnow {
namespace {

Codec codec_of(Expr* expression) {
  const Oid type = pg_call([&] { return exprType(as_node(expression)); });
  return Codec::for_type(type, -1).value();
}

// Plain C, as is the next.
NullableDatum evaluate_on(ExprState* state, ScanState* scan) {
  ExprContext* context = scan->ps.ps_ExprContext;
  TupleTableSlot* tuple = scan->ss_ScanTupleSlot;
  context->ecxt_scantuple = TTS_EMPTY(tuple) ? ExecStoreVirtualTuple(tuple) : tuple;
  NullableDatum result;
  result.value = ExecEvalExprSwitchContext(state, context, &result.isnull);
  return result;
}

Datum extreme_value(const Codec& codec, bool is_greatest) {
  const double number = is_greatest ? NAN : -HUGE_VAL;
  switch (codec.type()) {
    case ValueType::Bool:
      return BoolGetDatum(is_greatest);
    case ValueType::Int2:
      return Int16GetDatum(is_greatest ? INT16_MAX : INT16_MIN);
    case ValueType::Int4:
    case ValueType::Date:
      return Int32GetDatum(is_greatest ? INT32_MAX : INT32_MIN);
    case ValueType::Float4:
      return Float4GetDatum(static_cast<float>(number));
    case ValueType::Float8:
      return Float8GetDatum(number);
    case ValueType::Numeric:
      return DirectFunctionCall1(float8_numeric, Float8GetDatum(number));
    default:
      return Int64GetDatum(is_greatest ? INT64_MAX : INT64_MIN);
  }
}

}  // namespace

KeyExpression::KeyExpression(ScanState* scan, const SearchPlan& plan, const SortKey& key,
                             Expr* expression, const IndexColumns& columns)
    : scan_(scan),
      state_(pg_call([&] { return ExecInitExpr(expression, &scan->ps); })),
      key_(key),
      defers_errors_(!plan.decides_rows),
      codec_(codec_of(expression)) {
  for (const KeyInput& planned : key.inputs) {
    Input input{planned};
    if (input.field != KeyInput::kScore) input.codec = columns[input.field].codec;
    inputs_.push_back(std::move(input));
  }
  if (&key == plan.keys.data() && plan.key_formula)
    formula_.emplace(&scan->ps, plan.key_formula, columns);
}

bool KeyExpression::uses_score() const {
  return std::any_of(inputs_.begin(), inputs_.end(),
                     [](const Input& input) { return !input.codec; });
}

Bounds KeyExpression::bounds_of(const KeyValue& result) const {
  if (result.is_null) return Bounds::null();
  const bool is_numeric = codec_.type() == ValueType::Numeric;
  const Bounds value =
      bounds_of_stored(is_numeric ? ValueType::Float8 : codec_.type(), result.number);
  return is_numeric ? bounds::widen(value, DBL_EPSILON) : value;
}

// The error needs no abort: a formula's functions only compute, and those of its values that do
// more have been evaluated without one.
std::optional<NullableDatum> KeyExpression::try_to_compute() {
  formula_->read_values();
  std::optional<NullableDatum> result;
  pg_call([&] {
    MemoryContext memory = CurrentMemoryContext;
    PG_TRY();
    { result = evaluate_on(state_, scan_); }
    PG_CATCH();
    {
      if (!is_data_error(geterrcode())) PG_RE_THROW();
      MemoryContextSwitchTo(memory);
      FlushErrorState();
    }
    PG_END_TRY();
  });
  return result;
}

// Where a qual or a join may yet remove the row, a failure only puts it first. If it stays,
// PostgreSQL evaluates the key again, and raises the error.
NullableDatum KeyExpression::compute() {
  if (!defers_errors_) return pg_call([&] { return evaluate_on(state_, scan_); });
  if (const std::optional<NullableDatum> result = try_to_compute()) return *result;
  if (key_.nulls_first) return {0, true};
  MemoryContext previous = MemoryContextSwitchTo(scan_->ps.ps_ExprContext->ecxt_per_tuple_memory);
  const Datum first = pg_call([&] { return extreme_value(codec_, key_.descending); });
  MemoryContextSwitchTo(previous);
  return {first, false};
}

// A numeric is ordered by its bytes. Its number is that of the nearest double, for bounds_of().
void KeyExpression::evaluate(float score, KeyValue& result) {
  ExprContext* context = scan_->ps.ps_ExprContext;
  TupleTableSlot* tuple = scan_->ss_ScanTupleSlot;
  for (const Input& input : inputs_) {
    tuple->tts_isnull[input.position] = input.value.is_null;
    tuple->tts_values[input.position] =
        input.codec ? input.value.restore(*input.codec, context->ecxt_per_tuple_memory)
                    : Float4GetDatum(score);
  }
  const NullableDatum key = compute();
  result.is_null = key.isnull;
  if (!key.isnull && codec_.type() == ValueType::Numeric) {
    const ScratchMemory memory;
    codec_.to_bytes(key.value, result.bytes);
    const double nearest = pg_call(
        [&] { return DatumGetFloat8(DirectFunctionCall1(numeric_float8_no_overflow, key.value)); });
    result.number = float_key(std::abs(nearest) < DBL_MIN ? NAN : nearest);
  } else if (!key.isnull) {
    result.number = codec_.to_integer(key.value);
  }
  ResetExprContext(context);
}

void KeyExpression::supply(const FoundDoc* hit, int position) {
  const bool is_known = hit != nullptr && hit->first_key && codec_.traits().has_integers();
  const NullableDatum key =
      is_known ? NullableDatum{codec_.from_integer(*hit->first_key), false} : compute();
  scan_->ss_ScanTupleSlot->tts_values[position] = key.value;
  scan_->ss_ScanTupleSlot->tts_isnull[position] = key.isnull;
}

}  // namespace winnow

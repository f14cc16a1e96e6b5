#include "executor/search/key_expression.hpp"

#include <algorithm>

#include "am/pg/expressions.hpp"

extern "C" {
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
}

namespace winnow {
namespace {

Codec codec_of(Expr* expression) {
  const Oid type = pg_call([&] { return exprType(as_node(expression)); });
  return Codec::for_type(type, -1).value();
}

Datum restore(const Codec& codec, const KeyValue& value, MemoryContext memory) {
  if (value.is_null) return 0;
  if (codec.traits().has_integers()) return codec.from_integer(value.number);
  MemoryContext previous = MemoryContextSwitchTo(memory);
  const Datum datum = codec.from_bytes(value.bytes);
  MemoryContextSwitchTo(previous);
  return datum;
}

}  // namespace

KeyExpression::KeyExpression(ScanState* scan, Expr* expression, std::span<const KeyInput> inputs,
                             const IndexColumns& columns)
    : scan_(scan),
      state_(pg_call([&] { return ExecInitExpr(expression, &scan->ps); })),
      codec_(codec_of(expression)) {
  for (const KeyInput& planned : inputs) {
    Input input{planned};
    if (input.field != KeyInput::kScore) input.codec = columns[input.field].codec;
    inputs_.push_back(std::move(input));
  }
}

bool KeyExpression::uses_score() const {
  return std::any_of(inputs_.begin(), inputs_.end(),
                     [](const Input& input) { return !input.codec; });
}

void KeyExpression::evaluate(float score, KeyValue& result) {
  ExprContext* context = scan_->ps.ps_ExprContext;
  TupleTableSlot* tuple = scan_->ss_ScanTupleSlot;
  for (const Input& input : inputs_) {
    tuple->tts_isnull[input.position] = input.value.is_null;
    tuple->tts_values[input.position] =
        input.codec ? restore(*input.codec, input.value, context->ecxt_per_tuple_memory)
                    : Float4GetDatum(score);
  }
  const Datum value = pg_call([&] {
    context->ecxt_scantuple = TTS_EMPTY(tuple) ? ExecStoreVirtualTuple(tuple) : tuple;
    return ExecEvalExprSwitchContext(state_, context, &result.is_null);
  });
  if (!result.is_null) result.number = codec_.to_integer(value);
  ResetExprContext(context);
}

}  // namespace winnow

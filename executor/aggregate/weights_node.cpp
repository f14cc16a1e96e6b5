#include "executor/aggregate/weights_node.hpp"

#include <cmath>

#include "am/pg/expressions.hpp"
#include "executor/aggregate/partial_states.hpp"
#include "executor/aggregate/pass_rows.hpp"
#include "executor/aggregate/value_counts.hpp"
#include "executor/custom_node.hpp"

extern "C" {
#include "catalog/pg_type_d.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/float.h"
#include "utils/lsyscache.h"
}

namespace winnow {
namespace {

struct ArgumentType {
  Oid own;
  Oid element;  // if it is an array
};

struct WeightsState {
  CustomScanState scan;
  WeightsPlan plan;
  ArgumentType* types;    // for each state
  TupleTableSlot* input;  // null before the first row and after the last
  bool is_at_end;
  size_t next_set;
};

NullableDatum column_of(const TupleTableSlot* row, int position) {
  return {row->tts_values[position], row->tts_isnull[position]};
}

int64 integer_of(Datum value, Oid type) {
  if (type == INT2OID) return DatumGetInt16(value);
  return type == INT4OID ? DatumGetInt32(value) : DatumGetInt64(value);
}

Datum float_average_state(double value, double times) {
  Datum state[] = {Float8GetDatum(times), Float8GetDatum(float8_mul(value, times)),
                   Float8GetDatum(std::isfinite(value) ? 0 : NAN)};
  return PointerGetDatum(
      construct_array(state, std::size(state), FLOAT8OID, sizeof(double), true, TYPALIGN_DOUBLE));
}

NullableDatum sum_state(AggregateKind kind, Datum value, Oid type, int64 weight) {
  const auto times = static_cast<double>(weight);
  switch (kind) {
    case AggregateKind::Float4Sum:
      return {Float4GetDatum(float4_mul(DatumGetFloat4(value), static_cast<float>(times))), false};
    case AggregateKind::Float8Sum:
      return {Float8GetDatum(float8_mul(DatumGetFloat8(value), times)), false};
    case AggregateKind::FloatAverage:
      return {float_average_state(type == FLOAT4OID ? DatumGetFloat4(value) : DatumGetFloat8(value),
                                  times),
              false};
    case AggregateKind::NumericSum:
      return pg_entry([&] {
        NumericSum sum;
        sum.add(value, static_cast<uint32_t>(weight));
        return sum.state();
      });
    default:
      return pg_entry([&] {
        return integer_state(kind, {.sum = __int128{integer_of(value, type)} * weight,
                                    .count = static_cast<uint32_t>(weight)});
      });
  }
}

Datum facet_of(FacetHeader header, NullableDatum value, bool is_array, int64 weight) {
  if (is_array) {
    FacetState* elements = make_facet_state(CurrentMemoryContext, header, true);
    add_facet_row(elements, value);
    return serialize_facet(elements, weight);
  }
  FacetSerializer serializer(header);
  serializer.add(value, weight);
  return serializer.finish();
}

// A weight counts docs of one segment, so it fits in 32 bits.
NullableDatum state_of(const StateSource& source, ArgumentType type, const TupleTableSlot* input) {
  const NullableDatum value = column_of(input, source.value);
  if (source.weight == StateSource::kNone) return value;
  if (input->tts_isnull[source.weight]) return kNullDatum;
  const int64 weight = DatumGetInt64(input->tts_values[source.weight]);
  if (source.kind == AggregateKind::ValueCounts) {
    return pg_entry([&] {
      ValueCountsWriter writer(type.own, 1);
      writer.add(value, static_cast<uint32_t>(weight));
      return NullableDatum{writer.finish(), false};
    });
  }
  if (source.kind != AggregateKind::Facet) {
    return value.isnull ? kNullDatum : sum_state(source.kind, value.value, type.own, weight);
  }
  const bool is_array = OidIsValid(type.element);
  const FacetHeader header = make_facet_header(is_array ? type.element : type.own, source.collation,
                                               column_of(input, source.limit));
  return {facet_of(header, value, is_array, weight), false};
}

void fill_row(const WeightsState& state, const GroupingSetSpec& set, TupleTableSlot* row) {
  const WeightsPlan& plan = state.plan;
  for (int key = 0; key < plan.key_count; ++key) {
    if ((set.keys >> key & 1) != 0) set_column(row, key, column_of(state.input, key));
  }
  size_t column = plan.key_count + list_length(set.groupings);
  for (size_t i = 0; i < plan.states.size(); ++i) {
    set_column(row, column++, state_of(plan.states[i], state.types[i], state.input));
  }
  for (int i = 0; i < plan.other_count; ++i) {
    set_column(row, column++, column_of(state.input, plan.key_count + i));
  }
}

// After the input, a set without keys gets the row that it has even if nothing is joined.
const GroupingSetSpec* next_set(WeightsState* state) {
  const std::span sets = state->plan.sets;
  if (!state->is_at_end && (state->input == nullptr || state->next_set == sets.size())) {
    TupleTableSlot* input = ExecProcNode(child_of(&state->scan));
    state->is_at_end = TupIsNull(input);
    state->input = state->is_at_end ? nullptr : input;
    state->next_set = 0;
    if (!state->is_at_end) slot_getallattrs(input);
  }
  while (state->next_set < sets.size()) {
    const GroupingSetSpec& set = sets[state->next_set++];
    if (!state->is_at_end || set.keys == 0) return &set;
  }
  return nullptr;
}

void begin(CustomScanState* node, EState* executor, int flags) {
  auto* state = reinterpret_cast<WeightsState*>(node);
  begin_children(node, executor, flags);
  state->plan = load_plan<WeightsPlan>(castNode(CustomScan, node->ss.ps.plan));
  state->types = palloc0_array(ArgumentType, state->plan.states.size());
  TupleDesc input = ExecGetResultType(child_of(node));
  for (size_t i = 0; i < state->plan.states.size(); ++i) {
    const StateSource& source = state->plan.states[i];
    const Oid type = TupleDescAttr(input, source.value)->atttypid;
    state->types[i].own = type;
    if (source.kind == AggregateKind::Facet) state->types[i].element = get_base_element_type(type);
  }
}

TupleTableSlot* execute(CustomScanState* node) {
  CHECK_FOR_INTERRUPTS();
  auto* state = reinterpret_cast<WeightsState*>(node);
  const GroupingSetSpec* set = next_set(state);
  if (set == nullptr) return nullptr;

  ExprContext* context = node->ss.ps.ps_ExprContext;
  TupleTableSlot* row = ExecClearTuple(node->ss.ss_ScanTupleSlot);
  ResetExprContext(context);
  MemoryContext previous = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
  start_aggregate_row(*set, state->plan.key_count, row);
  if (state->input != nullptr) fill_row(*state, *set, row);
  MemoryContextSwitchTo(previous);

  context->ecxt_scantuple = ExecStoreVirtualTuple(row);
  return node->ss.ps.ps_ProjInfo == nullptr ? row : ExecProject(node->ss.ps.ps_ProjInfo);
}

void rescan(CustomScanState* node) {
  auto* state = reinterpret_cast<WeightsState*>(node);
  state->input = nullptr;
  state->is_at_end = false;
  rescan_children(node);
}

void end(CustomScanState* node) { ExecEndNode(child_of(node)); }

const CustomExecMethods kExecMethods{.CustomName = kWeightsScanName,
                                     .BeginCustomScan = begin,
                                     .ExecCustomScan = execute,
                                     .EndCustomScan = end,
                                     .ReScanCustomScan = rescan};

}  // namespace

const CustomScanMethods kWeightsScanMethods{kWeightsScanName,
                                            make_state<WeightsState, kExecMethods>};

}  // namespace winnow

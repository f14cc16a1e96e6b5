// The support functions of the aggregates winnow.facet and winnow.value_counts.
#include "executor/aggregate/facet_state.hpp"
#include "executor/aggregate/value_counts.hpp"
#include "sql/entry_point.hpp"

extern "C" {
#include "utils/lsyscache.h"

WINNOW_SQL_FUNCTION(winnow_facet_add);
WINNOW_SQL_FUNCTION(winnow_facet_combine);
WINNOW_SQL_FUNCTION(winnow_facet_serialize);
WINNOW_SQL_FUNCTION(winnow_facet_deserialize);
WINNOW_SQL_FUNCTION(winnow_facet_finish);
WINNOW_SQL_FUNCTION(winnow_value_counts_combine);
WINNOW_SQL_FUNCTION(winnow_value_counts_serialize);
WINNOW_SQL_FUNCTION(winnow_value_counts_deserialize);
}

namespace {

using winnow::FacetState;

MemoryContext aggregate_memory(FunctionCallInfo fcinfo) {
  MemoryContext memory = nullptr;
  if (AggCheckCallContext(fcinfo, &memory) == 0) {
    elog(ERROR, "aggregate function called in non-aggregate context");
  }
  return memory;
}

FacetState* state_argument(FunctionCallInfo fcinfo, int position) {
  return PG_ARGISNULL(position) ? nullptr
                                : reinterpret_cast<FacetState*>(PG_GETARG_POINTER(position));
}

}  // namespace

Datum winnow_facet_add(PG_FUNCTION_ARGS) {
  FacetState* state = state_argument(fcinfo, 0);
  if (state == nullptr) {
    const Oid type = get_fn_expr_argtype(fcinfo->flinfo, 1);
    const Oid element_type = get_base_element_type(type);
    const bool of_arrays = OidIsValid(element_type);
    const winnow::FacetHeader header = winnow::make_facet_header(
        of_arrays ? element_type : type, PG_GET_COLLATION(), fcinfo->args[2]);
    state = winnow::make_facet_state(aggregate_memory(fcinfo), header, of_arrays);
  }
  winnow::add_facet_row(state, fcinfo->args[1]);
  PG_RETURN_POINTER(state);
}

Datum winnow_facet_combine(PG_FUNCTION_ARGS) {
  FacetState* state = state_argument(fcinfo, 0);
  if (const FacetState* other = state_argument(fcinfo, 1)) {
    state = winnow::combine_facets(aggregate_memory(fcinfo), state, other);
  }
  if (state == nullptr) PG_RETURN_NULL();
  PG_RETURN_POINTER(state);
}

Datum winnow_facet_serialize(PG_FUNCTION_ARGS) {
  return winnow::serialize_facet(state_argument(fcinfo, 0));
}

Datum winnow_facet_deserialize(PG_FUNCTION_ARGS) {
  aggregate_memory(fcinfo);
  PG_RETURN_POINTER(winnow::deserialize_facet(PG_GETARG_BYTEA_PP(0)));
}

Datum winnow_facet_finish(PG_FUNCTION_ARGS) {
  return winnow::finish_facet(state_argument(fcinfo, 0));
}

Datum winnow_value_counts_combine(PG_FUNCTION_ARGS) {
  using winnow::ValueCounts;
  MemoryContext memory = aggregate_memory(fcinfo);
  auto* state = PG_ARGISNULL(0) ? nullptr : reinterpret_cast<ValueCounts*>(PG_GETARG_POINTER(0));
  if (!PG_ARGISNULL(1)) {
    if (state == nullptr) {
      state = static_cast<ValueCounts*>(MemoryContextAllocZero(memory, sizeof(ValueCounts)));
    }
    state->add(PG_GETARG_DATUM(1), fcinfo, memory);
  }
  if (state == nullptr) PG_RETURN_NULL();
  PG_RETURN_POINTER(state);
}

// CREATE AGGREGATE takes no function to deserialize without this one.
Datum winnow_value_counts_serialize(FunctionCallInfo /*call*/) {
  elog(ERROR, "only an aggregate scan makes partial states of winnow.value_counts");
}

Datum winnow_value_counts_deserialize(PG_FUNCTION_ARGS) {
  aggregate_memory(fcinfo);
  PG_RETURN_POINTER(PG_GETARG_BYTEA_PP(0));
}

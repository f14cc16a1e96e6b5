#include "executor/aggregate/value_aggregates.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "executor/aggregate/sorted_values.hpp"

extern "C" {
#include "access/htup_details.h"
#include "access/nbtree.h"
#include "access/transam.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_type_d.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_agg.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"
}

namespace winnow {
namespace {

constexpr NullableDatum kNull{0, true};

const Node* value_of(const Aggref* aggregate) {
  return as_node(linitial_node(TargetEntry, aggregate->args)->expr);
}

const SortGroupClause* order_of(const Aggref* aggregate) {
  return linitial_node(SortGroupClause, aggregate->aggdistinct != NIL ? aggregate->aggdistinct
                                                                      : aggregate->aggorder);
}

uint64_t hash_of(std::string_view image) {
  constexpr uint64_t kOdd = 0x9E3779B97F4A7C15;
  const uint8_t* const bytes = bytes_of(image).data();
  const size_t size = image.size();
  uint64_t hash = size;
  const auto mix = [&](uint64_t word) { hash = (std::rotl(hash, 29) ^ word) * kOdd; };
  if (size >= 8) {
    for (size_t at = 0; at + 8 < size; at += 8) mix(load_unaligned<uint64_t>(bytes + at));
    mix(load_unaligned<uint64_t>(bytes + size - 8));
  } else if (size >= 4) {
    mix(uint64_t{load_unaligned<uint32_t>(bytes)} << 32 |
        load_unaligned<uint32_t>(bytes + size - 4));
  } else {
    for (size_t at = 0; at < size; ++at) mix(bytes[at]);
  }
  return (hash ^ hash >> 32) * kOdd;
}

// With a hash table of where each image lies, after its size.
int64 count_images(ValueCounts* counts) {
  constexpr size_t kLeastEntryBytes = 8;
  const size_t capacity = std::bit_ceil(counts->bytes() / kLeastEntryBytes + 2);
  auto** const slots = static_cast<const char**>(MemoryContextAllocExtended(
      CurrentMemoryContext, capacity * sizeof(char*), MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO));
  const int shift = 64 - std::countr_zero(capacity);
  int64 distinct = 0;
  counts->for_each([&](std::optional<std::string_view> image, uint32_t /*count*/) {
    if (!image) return;
    size_t slot = hash_of(*image) >> shift;
    for (; slots[slot] != nullptr; slot = (slot + 1) & (capacity - 1)) {
      if (ValueCounts::image_at(slots[slot]) == *image) return;
    }
    slots[slot] = image->data();
    ++distinct;
  });
  pfree(static_cast<void*>(slots));
  return distinct;
}

NullableDatum mode_of(SortedValues& values) {
  NullableDatum mode = kNull;
  for (int64 most = 0; values.next();) {
    if (values.count() <= most) continue;
    most = values.count();
    mode = {values.copy_value(), false};
  }
  return mode;
}

double checked_fraction(Datum datum) {
  const double fraction = DatumGetFloat8(datum);
  if (!(fraction >= 0 && fraction <= 1)) {
    ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
            errmsg("percentile value %g is not between 0 and 1", fraction));
  }
  return fraction;
}

Datum interpolate(Oid type, Datum low, Datum high, double share) {
  if (type == FLOAT8OID) {
    return Float8GetDatum(DatumGetFloat8(low) +
                          share * (DatumGetFloat8(high) - DatumGetFloat8(low)));
  }
  const Datum step = DirectFunctionCall2(interval_mi, high, low);
  return DirectFunctionCall2(interval_pl,
                             DirectFunctionCall2(interval_mul, step, Float8GetDatum(share)), low);
}

bool is_continuous(Oid function) {
  return function == F_PERCENTILE_CONT_FLOAT8_FLOAT8 ||
         function == F_PERCENTILE_CONT_FLOAT8_INTERVAL ||
         function == F_PERCENTILE_CONT__FLOAT8_FLOAT8 ||
         function == F_PERCENTILE_CONT__FLOAT8_INTERVAL;
}

// Replaces each fraction that is not NULL by its percentile. There is at least one row.
void find_percentiles(const Aggref* aggregate, SortedValues& values, std::span<Datum> fractions,
                      const bool* is_null) {
  // The row, from 0, where a percentile lies; a continuous one may lie between two.
  using Place = std::pair<double, Datum*>;
  Place* const places = palloc_array(Place, fractions.size());
  Place* end = places;
  const auto rows = static_cast<double>(values.rows());
  for (size_t i = 0; i < fractions.size(); ++i) {
    if (is_null[i]) continue;
    const double fraction = checked_fraction(fractions[i]);
    *end++ = {is_continuous(aggregate->aggfnoid) ? fraction * (rows - 1)
                                                 : std::max(std::ceil(fraction * rows) - 1, 0.0),
              &fractions[i]};
  }
  std::sort(places, end);

  int64 low_row = -1;
  Datum low = 0;
  for (const auto& [place, result] : std::span(places, end)) {
    const auto row = static_cast<int64>(place);
    if (std::exchange(low_row, row) != row) low = values.value_in_row(row);
    const double share = place - static_cast<double>(row);
    *result = share == 0 ? low
                         : interpolate(exprType(value_of(aggregate)), low,
                                       values.value_in_row(row + 1), share);
  }
}

NullableDatum percentiles_of(const Aggref* aggregate, SortedValues& values, NullableDatum wanted) {
  if (wanted.isnull) return kNull;
  if (exprType(as_node(linitial(aggregate->aggdirectargs))) == FLOAT8OID) {
    checked_fraction(wanted.value);
    if (values.rows() == 0) return kNull;
    find_percentiles(aggregate, values, {&wanted.value, 1}, &wanted.isnull);
    return wanted;
  }

  if (values.rows() == 0) return kNull;
  ArrayType* array = DatumGetArrayTypeP(wanted.value);
  Datum* fractions = nullptr;
  bool* is_null = nullptr;
  int count = 0;
  deconstruct_array(array, FLOAT8OID, sizeof(float8), true, TYPALIGN_DOUBLE, &fractions, &is_null,
                    &count);
  find_percentiles(aggregate, values, {fractions, static_cast<size_t>(count)}, is_null);
  const TypeCacheEntry* type = lookup_type_cache(exprType(value_of(aggregate)), 0);
  return {PointerGetDatum(construct_md_array(fractions, is_null, ARR_NDIM(array), ARR_DIMS(array),
                                             ARR_LBOUND(array), type->type_id, type->typlen,
                                             type->typbyval, type->typalign)),
          false};
}

// With all its arguments NULL.
FunctionCallInfo prepare_call(Expr* call, AggState* combiner) {
  const FuncExpr* function = castNode(FuncExpr, call);
  const int count = list_length(function->args);
  FmgrInfo* definition = palloc_object(FmgrInfo);
  fmgr_info(function->funcid, definition);
  fmgr_info_set_expr(as_node(call), definition);
  auto* info = static_cast<FunctionCallInfo>(palloc(SizeForFunctionCallInfo(count)));
  InitFunctionCallInfoData(*info, definition, static_cast<short>(count), function->inputcollid,
                           as_node(combiner), nullptr);
  std::fill_n(info->args, count, kNull);
  return info;
}

NullableDatum invoke(FunctionCallInfo call) {
  call->isnull = false;
  const Datum result = FunctionCallInvoke(call);
  return {result, call->isnull};
}

bool lacks_argument(FunctionCallInfo call, int first) {
  return call->flinfo->fn_strict && std::any_of(call->args + first, call->args + call->nargs,
                                                [](NullableDatum each) { return each.isnull; });
}

}  // namespace

// A B-tree says so of bpchar too, but ignores its trailing spaces.
bool images_tell_values_apart(const Node* value, Oid equality) {
  const TypeCacheEntry* type =
      lookup_type_cache(exprType(value), TYPECACHE_BTREE_OPFAMILY | TYPECACHE_EQ_OPR);
  const Oid operand = type->btree_opintype;
  if (type->eq_opr != equality || operand == BPCHAROID) return false;
  const Oid test = get_opfamily_proc(type->btree_opf, operand, operand, BTEQUALIMAGE_PROC);
  return OidIsValid(test) &&
         DatumGetBool(OidFunctionCall1Coll(test, exprCollation(value), ObjectIdGetDatum(operand)));
}

bool follows_from_value_counts(const Aggref* aggregate) {
  const Oid function = aggregate->aggfnoid;
  if (aggregate->aggdistinct == NIL) {
    return function == F_MODE || function == F_PERCENTILE_DISC_FLOAT8_ANYELEMENT ||
           function == F_PERCENTILE_DISC__FLOAT8_ANYELEMENT || is_continuous(function);
  }
  const std::span arguments = items_of<TargetEntry>(aggregate->args);
  return function < FirstUnpinnedObjectId &&
         order_of(aggregate)->tleSortGroupRef == arguments.front()->ressortgroupref &&
         std::all_of(arguments.begin() + 1, arguments.end(),
                     [](const TargetEntry* other) { return IsA(other->expr, Const); });
}

ValueAggregate::ValueAggregate(const Aggref* aggregate, ExprState* fraction, AggState* combiner)
    : aggregate_(aggregate), fraction_(fraction) {
  if (aggregate->aggdistinct == NIL) return;
  counts_images_ = aggregate->aggfnoid == F_COUNT_ANY &&
                   images_tell_values_apart(value_of(aggregate), order_of(aggregate)->eqop);
  find_functions(combiner);
}

void ValueAggregate::find_functions(AggState* combiner) {
  HeapTuple row = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggregate_->aggfnoid));
  if (row == nullptr) elog(ERROR, "cache lookup failed for aggregate %u", aggregate_->aggfnoid);
  const auto* definition = reinterpret_cast<Form_pg_aggregate>(GETSTRUCT(row));
  Oid types[FUNC_MAX_ARGS];
  const int count = get_aggregate_argtypes(const_cast<Aggref*>(aggregate_), types);
  const Oid state = aggregate_->aggtranstype;
  state_type_ = ImageType::of(state);

  Expr* call = nullptr;
  build_aggregate_transfn_expr(types, count, 0, aggregate_->aggvariadic, state,
                               aggregate_->inputcollid, definition->aggtransfn, InvalidOid, &call,
                               nullptr);
  transition_ = prepare_call(call, combiner);
  for (int i = 1; i < count; ++i) {
    const Const* other = castNode(Const, list_nth_node(TargetEntry, aggregate_->args, i)->expr);
    transition_->args[i + 1] = {other->constvalue, other->constisnull};
  }
  if (OidIsValid(definition->aggfinalfn)) {
    build_aggregate_finalfn_expr(types, definition->aggfinalextra ? count + 1 : 1, state,
                                 aggregate_->aggtype, aggregate_->inputcollid,
                                 definition->aggfinalfn, &call);
    final_ = prepare_call(call, combiner);
  }

  const Datum written =
      SysCacheGetAttr(AGGFNOID, row, Anum_pg_aggregate_agginitval, &initial_state_.isnull);
  if (!initial_state_.isnull) {
    Oid input = InvalidOid;
    Oid parameter = InvalidOid;
    getTypeInputInfo(state, &input, &parameter);
    initial_state_.value = OidInputFunctionCall(input, TextDatumGetCString(written), parameter, -1);
  }
  ReleaseSysCache(row);
}

// As an Aggregate node does it. A state that is passed by reference is kept in `memory`.
void ValueAggregate::advance(NullableDatum value, NullableDatum* state, MemoryContext memory) {
  transition_->args[0] = *state;
  transition_->args[1] = value;
  if (lacks_argument(transition_, 1)) return;
  NullableDatum next = lacks_argument(transition_, 0) ? value : invoke(transition_);
  if (!state_type_.by_value && !next.isnull && next.value != state->value) {
    MemoryContext previous = MemoryContextSwitchTo(memory);
    next.value = datumCopy(next.value, false, state_type_.length);
    MemoryContextSwitchTo(previous);
    if (!state->isnull) pfree(DatumGetPointer(state->value));
  }
  *state = next;
}

NullableDatum ValueAggregate::over_distinct_values(ValueCounts* counts) {
  MemoryContext memory = CurrentMemoryContext;
  NullableDatum state = initial_state_;
  if (!state.isnull) state.value = datumCopy(state.value, state_type_.by_value, state_type_.length);
  SortedValues values(counts, value_of(aggregate_), order_of(aggregate_), true);
  while (values.next()) {
    MemoryContextSwitchTo(values.scratch());
    advance(values.value(), &state, memory);
    MemoryContextSwitchTo(memory);
  }
  values.end();
  if (final_ == nullptr) return state;
  final_->args[0] = state;
  return lacks_argument(final_, 0) ? kNull : invoke(final_);
}

NullableDatum ValueAggregate::result(ValueCounts* counts, ExprContext* context) {
  if (counts_images_ && counts != nullptr && counts->is_in_memory()) {
    return {Int64GetDatum(count_images(counts)), false};
  }
  if (aggregate_->aggdistinct != NIL) return over_distinct_values(counts);

  NullableDatum wanted = kNull;
  if (fraction_ != nullptr) wanted.value = ExecEvalExpr(fraction_, context, &wanted.isnull);
  SortedValues values(counts, value_of(aggregate_), order_of(aggregate_), false);
  const NullableDatum result =
      fraction_ != nullptr ? percentiles_of(aggregate_, values, wanted) : mode_of(values);
  values.end();
  return result;
}

}  // namespace winnow

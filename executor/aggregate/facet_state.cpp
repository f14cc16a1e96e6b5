#include "executor/aggregate/facet_state.hpp"

#include <algorithm>
#include <cstring>

#include "am/pg/expressions.hpp"
#include "am/pg/versions.hpp"

extern "C" {
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/fmgroids.h"
#include "utils/jsonb.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"
}

namespace winnow {

struct FacetEntry {
  NullableDatum value;
  int64 count;
  uint64 last_row;  // so that an array counts an element once
  uint32 hash;
};

struct FacetState {
  FacetHeader header;
  bool of_arrays;
  MemoryContext memory;
  TypeCacheEntry* type;
  uint64 rows;

  FacetEntry* entries;
  size_t entry_count;
  size_t capacity;  // a power of two
  size_t* slots;    // twice as many: an entry's position + 1, or 0
};

namespace {

constexpr size_t kInitialCapacity = 8;

void grow_entries(FacetState* state) {
  state->capacity = std::max(state->capacity * 2, kInitialCapacity);
  const size_t bytes = state->capacity * sizeof(FacetEntry);
  state->entries = static_cast<FacetEntry*>(state->entries == nullptr
                                                ? MemoryContextAllocHuge(state->memory, bytes)
                                                : repalloc_huge(state->entries, bytes));
}

void grow_table(FacetState* state) {
  grow_entries(state);
  if (state->slots != nullptr) pfree(state->slots);
  const size_t mask = state->capacity * 2 - 1;
  state->slots = static_cast<size_t*>(MemoryContextAllocExtended(
      state->memory, (mask + 1) * sizeof(size_t), MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO));
  for (size_t i = 0; i < state->entry_count; ++i) {
    size_t slot = state->entries[i].hash & mask;
    while (state->slots[slot] != 0) slot = (slot + 1) & mask;
    state->slots[slot] = i + 1;
  }
}

bool are_equal(const FacetState* state, NullableDatum a, NullableDatum b) {
  if (a.isnull || b.isnull) return a.isnull == b.isnull;
  return DatumGetBool(
      FunctionCall2Coll(&state->type->eq_opr_finfo, state->header.collation, a.value, b.value));
}

FacetEntry* find_or_add(FacetState* state, NullableDatum value) {
  TypeCacheEntry* type = state->type;
  uint32 hash = 0;
  if (!value.isnull) {
    if (type->typlen == -1) value.value = PointerGetDatum(PG_DETOAST_DATUM_PACKED(value.value));
    hash = DatumGetUInt32(
        FunctionCall1Coll(&type->hash_proc_finfo, state->header.collation, value.value));
  }
  if (state->entry_count == state->capacity) grow_table(state);
  const size_t mask = state->capacity * 2 - 1;
  size_t slot = hash & mask;
  for (; state->slots[slot] != 0; slot = (slot + 1) & mask) {
    FacetEntry* entry = &state->entries[state->slots[slot] - 1];
    if (entry->hash == hash && are_equal(state, entry->value, value)) return entry;
  }

  if (!value.isnull) {
    MemoryContext previous = MemoryContextSwitchTo(state->memory);
    value.value = datumCopy(value.value, type->typbyval, type->typlen);
    MemoryContextSwitchTo(previous);
  }
  state->entries[state->entry_count] = {.value = value, .hash = hash};
  state->slots[slot] = ++state->entry_count;
  return &state->entries[state->entry_count - 1];
}

void count_once(FacetState* state, NullableDatum value) {
  FacetEntry* entry = find_or_add(state, value);
  if (entry->last_row != state->rows) ++entry->count;
  entry->last_row = state->rows;
}

// Most frequent first, then by value, with NULL last.
int compare_entries(const void* left, const void* right, void* context) {
  const auto* a = static_cast<const FacetEntry*>(left);
  const auto* b = static_cast<const FacetEntry*>(right);
  const auto* state = static_cast<const FacetState*>(context);
  CHECK_FOR_INTERRUPTS();
  if (a->count != b->count) return a->count > b->count ? -1 : 1;
  if (a->value.isnull || b->value.isnull) return int{a->value.isnull} - int{b->value.isnull};
  return DatumGetInt32(FunctionCall2Coll(&state->type->cmp_proc_finfo, state->header.collation,
                                         a->value.value, b->value.value));
}

// A copy of the entries that starts with the best `wanted`, in order. Values are compared only
// among the entries that are frequent enough to be there.
FacetEntry* best_entries(const FacetState* state, size_t wanted) {
  auto* best = static_cast<FacetEntry*>(
      MemoryContextAllocHuge(CurrentMemoryContext, state->entry_count * sizeof(FacetEntry)));
  FacetEntry* end = std::copy_n(state->entries, state->entry_count, best);
  std::nth_element(best, best + wanted - 1, end,
                   [](const FacetEntry& a, const FacetEntry& b) { return a.count > b.count; });
  const int64 least = best[wanted - 1].count;
  end =
      std::partition(best + wanted, end, [least](const FacetEntry& a) { return a.count == least; });
  qsort_arg(best, end - best, sizeof(FacetEntry), compare_entries, const_cast<FacetState*>(state));
  return best;
}

void push_key(JsonbParseState** json, const char* name) {
  JsonbValue key{.type = jbvString};
  key.val.string.val = const_cast<char*>(name);
  key.val.string.len = static_cast<int>(std::strlen(name));
  pushJsonbValue(json, WJB_KEY, &key);
}

void push_entry(JsonbParseState** json, FmgrInfo* to_json, const FacetEntry& entry) {
  JsonbValue value{.type = jbvNull};
  if (!entry.value.isnull) {
    JsonbToJsonbValue(DatumGetJsonbP(FunctionCall1(to_json, entry.value.value)), &value);
  }
  JsonbValue count{.type = jbvNumeric};
  count.val.numeric = int64_to_numeric(entry.count);

  pushJsonbValue(json, WJB_BEGIN_OBJECT, nullptr);
  push_key(json, "value");
  pushJsonbValue(json, WJB_VALUE, &value);
  push_key(json, "count");
  pushJsonbValue(json, WJB_VALUE, &count);
  pushJsonbValue(json, WJB_END_OBJECT, nullptr);
}

void push_best_entries(JsonbParseState** json, const FacetState* state) {
  const size_t wanted = std::min<size_t>(state->header.limit, state->entry_count);
  if (wanted == 0) return;

  // to_jsonb() learns the type of its argument from the call's expression.
  FmgrInfo to_json;
  fmgr_info(F_TO_JSONB, &to_json);
  List* arguments = lappend(NIL, makeNullConst(state->header.type, -1, InvalidOid));
  to_json.fn_expr = as_node(
      makeFuncExpr(F_TO_JSONB, JSONBOID, arguments, InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL));

  const FacetEntry* best = best_entries(state, wanted);
  for (size_t i = 0; i < wanted; ++i) {
    CHECK_FOR_INTERRUPTS();
    push_entry(json, &to_json, best[i]);
  }
}

}  // namespace

FacetHeader make_facet_header(Oid type, Oid collation, NullableDatum limit) {
  return {type, collation, limit.isnull ? -1 : DatumGetInt32(limit.value)};
}

FacetState* make_facet_state(MemoryContext memory, FacetHeader header, bool of_arrays) {
  if (header.limit < 0) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("the number of values in a facet must not be null or negative"));
  }
  TypeCacheEntry* type = lookup_type_cache(
      header.type, TYPECACHE_EQ_OPR_FINFO | TYPECACHE_CMP_PROC_FINFO | TYPECACHE_HASH_PROC_FINFO);
  if (!OidIsValid(type->eq_opr) || !OidIsValid(type->cmp_proc) || !OidIsValid(type->hash_proc)) {
    ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
            errmsg("cannot make a facet of type %s", format_type_be(header.type)),
            errdetail("The type must have default B-tree and hash operator classes."),
            errhint("Cast the value to text."));
  }
  auto* state = static_cast<FacetState*>(MemoryContextAlloc(memory, sizeof(FacetState)));
  *state = {.header = header, .of_arrays = of_arrays, .memory = memory, .type = type};
  return state;
}

void add_facet_row(FacetState* state, NullableDatum value) {
  ++state->rows;
  if (!state->of_arrays) {
    count_once(state, value);
  } else if (!value.isnull) {
    ArrayIterator elements = array_create_iterator(DatumGetArrayTypeP(value.value), 0, nullptr);
    for (NullableDatum element; array_iterate(elements, &element.value, &element.isnull);) {
      CHECK_FOR_INTERRUPTS();
      count_once(state, element);
    }
  }
}

FacetState* combine_facets(MemoryContext memory, FacetState* into, const FacetState* from) {
  if (into == nullptr) into = make_facet_state(memory, from->header, false);
  for (size_t i = 0; i < from->entry_count; ++i) {
    CHECK_FOR_INTERRUPTS();
    find_or_add(into, from->entries[i].value)->count += from->entries[i].count;
  }
  return into;
}

Datum finish_facet(const FacetState* state) {
  JsonbParseState* json = nullptr;
  pushJsonbValue(&json, WJB_BEGIN_ARRAY, nullptr);
  if (state != nullptr) push_best_entries(&json, state);
  return JsonbPGetDatum(JsonbValueToJsonb(pushJsonbValue(&json, WJB_END_ARRAY, nullptr)));
}

FacetSerializer::FacetSerializer(FacetHeader header) {
  get_typlenbyval(header.type, &length_, &by_value_);
  initStringInfo(&bytes_);
  appendStringInfoSpaces(&bytes_, VARHDRSZ);
  appendBinaryStringInfo(&bytes_, reinterpret_cast<char*>(&header), sizeof header);
}

void FacetSerializer::add(NullableDatum value, int64 count) {
  const size_t size =
      sizeof count + datumEstimateSpace(value.value, value.isnull, by_value_, length_);
  enlargeStringInfo(&bytes_, static_cast<int>(size));
  char* at = bytes_.data + bytes_.len;
  std::memcpy(at, &count, sizeof count);
  at += sizeof count;
  datumSerialize(value.value, value.isnull, by_value_, length_, &at);
  bytes_.len += static_cast<int>(size);
}

Datum FacetSerializer::finish() {
  SET_VARSIZE(bytes_.data, bytes_.len);
  return PointerGetDatum(bytes_.data);
}

Datum serialize_facet(const FacetState* state, int64 times) {
  FacetSerializer serializer(state->header);
  for (size_t i = 0; i < state->entry_count; ++i) {
    serializer.add(state->entries[i].value, state->entries[i].count * times);
  }
  return serializer.finish();
}

FacetState* deserialize_facet(bytea* bytes) {
  FacetState* state = palloc0_object(FacetState);
  state->memory = CurrentMemoryContext;
  char* at = VARDATA_ANY(bytes);
  const char* end = at + VARSIZE_ANY_EXHDR(bytes);
  std::memcpy(&state->header, at, sizeof state->header);
  for (at += sizeof state->header; at < end;) {
    if (state->entry_count == state->capacity) grow_entries(state);
    FacetEntry& entry = state->entries[state->entry_count++];
    std::memcpy(&entry.count, at, sizeof entry.count);
    at += sizeof entry.count;
    entry.value.value = datumRestore(&at, &entry.value.isnull);
  }
  return state;
}

}  // namespace winnow

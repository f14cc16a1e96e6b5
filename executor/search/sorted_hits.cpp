#include "executor/search/sorted_hits.hpp"

extern "C" {
#include "catalog/pg_type.h"
#include "executor/tuptable.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/tuplesort.h"
#include "utils/typcache.h"
}

namespace winnow {
namespace {

// A sorted tuple has the keys and then these.
enum Tail : uint8_t { kTid, kSegmentAndDoc, kScore, kTailColumns };

// A type whose order is the key's.
Oid sort_type(const Ordering::Key& key) {
  if (key.is_bytes) return key.collator ? TEXTOID : BYTEAOID;
  return key.collator ? key.collator->base_type() : INT8OID;
}

Datum sort_value(const Ordering::Key& key, const KeyValue& value) {
  if (value.is_null) return 0;
  if (key.is_bytes) {
    return PointerGetDatum(
        cstring_to_text_with_len(value.bytes.data(), static_cast<int>(value.bytes.size())));
  }
  return key.collator ? ObjectIdGetDatum(static_cast<Oid>(value.number))  // an enum
                      : Int64GetDatum(value.number);
}

}  // namespace

SortedHits::SortedHits(const Search& search, const Hit* after)
    : HitCollector(search, after), ordering_(search.ordering) {
  pg_call([&] {
    memory_ = AllocSetContextCreate(CurrentMemoryContext, "winnow sort", ALLOCSET_SMALL_SIZES);
    row_memory_ = AllocSetContextCreate(memory_, "winnow sort row", ALLOCSET_SMALL_SIZES);
    MemoryContext previous = MemoryContextSwitchTo(memory_);
    begin_sort();
    MemoryContextSwitchTo(previous);
  });
}

void SortedHits::begin_sort() {
  const int keys = static_cast<int>(ordering_.size());
  TupleDesc columns = CreateTemplateTupleDesc(keys + kTailColumns);
  auto* numbers = static_cast<AttrNumber*>(palloc((keys + 1) * sizeof(AttrNumber)));
  auto* operators = static_cast<Oid*>(palloc((keys + 1) * sizeof(Oid)));
  auto* collations = static_cast<Oid*>(palloc((keys + 1) * sizeof(Oid)));
  auto* nulls_first = static_cast<bool*>(palloc((keys + 1) * sizeof(bool)));

  const Ordering::Key by_tid{};
  for (int i = 0; i <= keys; ++i) {
    const Ordering::Key& key = i < keys ? ordering_[i] : by_tid;
    const TypeCacheEntry* type =
        lookup_type_cache(sort_type(key), TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);
    numbers[i] = static_cast<AttrNumber>(i + 1);
    operators[i] = key.descending ? type->gt_opr : type->lt_opr;
    collations[i] = key.collation;
    nulls_first[i] = key.nulls_first;
    TupleDescInitEntry(columns, numbers[i], nullptr, type->type_id, -1, 0);
  }
  TupleDescInitEntry(columns, keys + kSegmentAndDoc + 1, nullptr, INT8OID, -1, 0);
  TupleDescInitEntry(columns, keys + kScore + 1, nullptr, FLOAT4OID, -1, 0);

  input_ = MakeSingleTupleTableSlot(columns, &TTSOpsVirtual);
  output_ = MakeSingleTupleTableSlot(columns, &TTSOpsMinimalTuple);
  sort_ = tuplesort_begin_heap(columns, keys + 1, numbers, operators, collations, nulls_first,
                               work_mem, nullptr, TUPLESORT_NONE);
}

void SortedHits::add(Hit& hit) {
  pg_call([&] {
    MemoryContextReset(row_memory_);
    MemoryContext previous = MemoryContextSwitchTo(row_memory_);
    ExecClearTuple(input_);
    const size_t keys = ordering_.size();
    for (size_t i = 0; i < keys; ++i) {
      input_->tts_values[i] = sort_value(ordering_[i], hit.keys[i]);
      input_->tts_isnull[i] = hit.keys[i].is_null;
    }
    Datum* tail = input_->tts_values + keys;
    tail[kTid] = UInt64GetDatum(hit.tid.value());
    tail[kSegmentAndDoc] = UInt64GetDatum((uint64_t{hit.segment} << 32) | hit.doc);
    tail[kScore] = Float4GetDatum(hit.score);
    memset(input_->tts_isnull + keys, 0, kTailColumns);
    tuplesort_puttupleslot(sort_, ExecStoreVirtualTuple(input_));
    MemoryContextSwitchTo(previous);
  });
}

void SortedHits::sort() {
  pg_call([&] { tuplesort_performsort(sort_); });
}

bool SortedHits::next(FoundDoc& hit) {
  return pg_call([&] {
    if (!tuplesort_gettupleslot(sort_, true, false, output_, nullptr)) return false;
    slot_getallattrs(output_);
    const Datum* tail = output_->tts_values + ordering_.size();
    hit.tid = Tid(DatumGetUInt64(tail[kTid]));
    hit.segment = static_cast<uint32_t>(DatumGetUInt64(tail[kSegmentAndDoc]) >> 32);
    hit.doc = static_cast<DocId>(DatumGetUInt64(tail[kSegmentAndDoc]));
    hit.score = DatumGetFloat4(tail[kScore]);
    return true;
  });
}

void SortedHits::close() {
  pg_call([&] {
    tuplesort_end(sort_);
    MemoryContextDelete(memory_);
  });
}

}  // namespace winnow

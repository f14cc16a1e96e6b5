#include "executor/aggregate/value_counts.hpp"

#include "am/pg/versions.hpp"
#include "am/values/datum.hpp"

extern "C" {
#include "catalog/pg_type_d.h"
#include "miscadmin.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
}

namespace winnow {

ImageType ImageType::of(Oid type) {
  ImageType result{};
  get_typlenbyval(type, &result.length, &result.by_value);
  return result;
}

Datum ImageType::restore(std::string_view image) const {
  if (by_value) {
    const auto bits = load_unaligned<Datum>(bytes_of(image).data());
    return fetch_att(&bits, true, length);
  }
  const size_t header = length == -1 ? VARHDRSZ : 0;
  auto* value = static_cast<char*>(palloc(header + image.size()));
  image.copy(value + header, image.size());
  if (length == -1) SET_VARSIZE(value, header + image.size());
  return PointerGetDatum(value);
}

ValueCountsWriter::ValueCountsWriter(Oid type, size_t entries) {
  constexpr size_t kUsualEntryBytes = 16;
  pg_call([&] {
    type_ = ImageType::of(type);
    initStringInfo(&bytes_);
    enlargeStringInfo(&bytes_, static_cast<int>(VARHDRSZ + entries * kUsualEntryBytes));
  });
  bytes_.len = VARHDRSZ;
}

void ValueCountsWriter::make_room(int bytes) {
  pg_call([&] { enlargeStringInfo(&bytes_, bytes); });
}

void ValueCountsWriter::add(NullableDatum value, uint32_t count) {
  if (value.isnull) {
    add_entry(count, ValueCounts::kNullSize, 0);
  } else if (type_.by_value) {
    add_by_value(value.value, count);
  } else if (type_.length == -1) {
    add_image(text_bytes(value.value), count);
  } else {
    const size_t size = pg_call([&] { return datumGetSize(value.value, false, type_.length); });
    add_image({DatumGetCString(value.value), size}, count);
  }
}

Datum ValueCountsWriter::finish() {
  SET_VARSIZE(bytes_.data, bytes_.len);
  return PointerGetDatum(bytes_.data);
}

void ValueCounts::open_overflow(FunctionCallInfo aggregate_call) {
  constexpr int kLeastWorkMem = 64;
  TupleDesc row = CreateTemplateTupleDesc(1);
  TupleDescInitEntry(row, 1, nullptr, BYTEAOID, -1, 0);
  overflow_row_ = MakeSingleTupleTableSlot(row, &TTSOpsMinimalTuple);
  overflow_ = tuplestore_begin_heap(false, false, kLeastWorkMem);
  const auto end = [](Datum store) {
    tuplestore_end(reinterpret_cast<Tuplestorestate*>(DatumGetPointer(store)));
  };
  AggRegisterCallback(aggregate_call, end, PointerGetDatum(overflow_));
}

void ValueCounts::add(Datum partial_state, FunctionCallInfo aggregate_call, MemoryContext memory) {
  MemoryContext previous = MemoryContextSwitchTo(memory);
  bytes_ += VARSIZE_ANY(DatumGetPointer(partial_state));
  if (bytes_ <= static_cast<size_t>(work_mem) * 1024) {
    parts_ = lappend(parts_, DatumGetPointer(datumCopy(partial_state, false, -1)));
  } else {
    if (overflow_ == nullptr) open_overflow(aggregate_call);
    bool is_null = false;
    tuplestore_putvalues(overflow_, overflow_row_->tts_tupleDescriptor, &partial_state, &is_null);
  }
  MemoryContextSwitchTo(previous);
}

// Empty after the last. No partial state is.
std::string_view ValueCounts::next_part() {
  CHECK_FOR_INTERRUPTS();
  const void* part = nullptr;
  if (next_part_ < list_length(parts_)) {
    part = list_nth(parts_, next_part_++);
  } else if (overflow_ != nullptr &&
             tuplestore_gettupleslot(overflow_, true, false, overflow_row_)) {
    bool is_null = false;
    part = DatumGetPointer(slot_getattr(overflow_row_, 1, &is_null));
  } else {
    return {};
  }
  return {VARDATA_ANY(part), VARSIZE_ANY_EXHDR(part)};
}

}  // namespace winnow

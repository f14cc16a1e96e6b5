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
  if (by_value) return load_unaligned<Datum>(bytes_of(image).data());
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

// Returns the place for the image.
char* ValueCountsWriter::add_entry(uint32_t count, uint32_t size, size_t image_bytes) {
  const uint32_t header[] = {count, size};
  const auto needed = static_cast<int>(sizeof header + image_bytes);
  if (bytes_.maxlen - bytes_.len <= needed) pg_call([&] { enlargeStringInfo(&bytes_, needed); });
  char* const entry = bytes_.data + std::exchange(bytes_.len, bytes_.len + needed);
  std::memcpy(entry, header, sizeof header);
  return entry + sizeof header;
}

void ValueCountsWriter::add_image(std::string_view image, uint32_t count) {
  image.copy(add_entry(count, static_cast<uint32_t>(image.size()), image.size()), image.size());
}

void ValueCountsWriter::add(NullableDatum value, uint32_t count) {
  if (value.isnull) {
    add_entry(count, ValueCounts::kNullSize, 0);
  } else if (type_.by_value) {
    // The bits beyond a short type's are not always alike.
    Datum image = 0;
    store_att_byval(&image, value.value, type_.length);
    image = fetch_att(&image, true, type_.length);
    std::memcpy(add_entry(count, sizeof image, sizeof image), &image, sizeof image);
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

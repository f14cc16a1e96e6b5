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

ValueCountsWriter::ValueCountsWriter(Oid type) {
  pg_call([&] {
    type_ = ImageType::of(type);
    initStringInfo(&bytes_);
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

ValueCounts* ValueCounts::make(FunctionCallInfo aggregate_call, MemoryContext memory) {
  FmgrInfo* function = aggregate_call->flinfo;
  MemoryContext previous = MemoryContextSwitchTo(function->fn_mcxt);
  if (function->fn_extra == nullptr) {
    TupleDesc row = CreateTemplateTupleDesc(1);
    TupleDescInitEntry(row, 1, nullptr, BYTEAOID, -1, 0);
    function->fn_extra = MakeSingleTupleTableSlot(row, &TTSOpsMinimalTuple);
  }
  MemoryContextSwitchTo(memory);
  ValueCounts* state = palloc0_object(ValueCounts);
  state->parts_ = tuplestore_begin_heap(false, false, work_mem);
  state->part_ = static_cast<TupleTableSlot*>(function->fn_extra);
  MemoryContextSwitchTo(previous);
  const auto end = [](Datum argument) {
    auto* ended = reinterpret_cast<ValueCounts*>(DatumGetPointer(argument));
    ExecClearTuple(ended->part_);
    tuplestore_end(ended->parts_);
  };
  AggRegisterCallback(aggregate_call, end, PointerGetDatum(state));
  return state;
}

void ValueCounts::add(Datum partial_state) {
  bool is_null = false;
  tuplestore_putvalues(parts_, part_->tts_tupleDescriptor, &partial_state, &is_null);
  bytes_ += VARSIZE_ANY(DatumGetPointer(partial_state));
}

// Empty after the last. No partial state is.
std::string_view ValueCounts::next_part() {
  CHECK_FOR_INTERRUPTS();
  if (!tuplestore_gettupleslot(parts_, true, false, part_)) return {};
  bool is_null = false;
  const auto* part = DatumGetPointer(slot_getattr(part_, 1, &is_null));
  return {VARDATA_ANY(part), VARSIZE_ANY_EXHDR(part)};
}

}  // namespace winnow

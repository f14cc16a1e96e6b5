#include "am/table/sample.hpp"

#include <vector>

#include "am/pg/versions.hpp"
#include "am/table/slot.hpp"

extern "C" {
#include "access/detoast.h"
#include "access/tableam.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
}

namespace winnow {
namespace {

// About what a sampled row may keep of its values.
constexpr size_t kRowBytes = 4096;
constexpr size_t kShortValueBytes = 64;

// A pointer has room for a number only, which is its value's place in this list.
struct SampledValues {
  struct Place {
    ItemPointerData tid;
    AttrNumber attribute;
  };

  static inline SampledValues* current = nullptr;
  std::vector<Place> places;

  ~SampledValues() { current = nullptr; }
};

Oid remember(SampledValues::Place place) {
  SampledValues*& values = SampledValues::current;
  if (values == nullptr) values = make_in_context<SampledValues>(TopTransactionContext);
  values->places.push_back(place);
  return static_cast<Oid>(values->places.size() - 1);
}

// 0 unless the value may be stored out of line.
size_t movable_bytes(const TupleTableSlot* slot, int column) {
  const Form_pg_attribute attribute = TupleDescAttr(slot->tts_tupleDescriptor, column);
  const bool is_movable = attribute->attlen == -1 && attribute->attstorage != TYPSTORAGE_PLAIN;
  if (slot->tts_isnull[column] || !is_movable) return 0;
  return VARSIZE_ANY_EXHDR(DatumGetPointer(slot->tts_values[column]));
}

}  // namespace

void point_to_long_values(TupleTableSlot* slot, MemoryContext memory) {
  const int columns = slot->tts_tupleDescriptor->natts;
  size_t row_bytes = 0;
  for (int i = 0; i < columns; ++i) row_bytes += movable_bytes(slot, i);
  if (row_bytes <= kRowBytes) return;

  for (int i = 0; i < columns; ++i) {
    const size_t bytes = movable_bytes(slot, i);
    if (bytes <= Max(kShortValueBytes, kRowBytes / columns)) continue;
    const SampledValues::Place place{slot->tts_tid, static_cast<AttrNumber>(i + 1)};
    const varatt_external pointer{.va_rawsize = static_cast<int32>(bytes + VARHDRSZ),
                                  .va_extinfo = static_cast<uint32>(bytes),
                                  .va_valueid = pg_entry([&] { return remember(place); }),
                                  .va_toastrelid = slot->tts_tableOid};
    auto* value = static_cast<char*>(MemoryContextAlloc(memory, TOAST_POINTER_SIZE));
    SET_VARTAG_EXTERNAL(value, VARTAG_ONDISK);
    memcpy(VARDATA_EXTERNAL(value), &pointer, sizeof pointer);
    slot->tts_values[i] = PointerGetDatum(value);
  }
}

void fetch_sampled_value(Relation table, Oid number, int32 bytes, int32 offset, int32 length,
                         varlena* result) {
  const SampledValues* values = SampledValues::current;
  if (values == nullptr || number >= values->places.size()) {
    elog(ERROR, "a sampled value was asked for outside its ANALYZE");
  }
  auto [tid, attribute] = values->places[number];
  TupleTableSlot* slot = table_slot_create(table, nullptr);
  Bitmapset* wanted = bms_make_singleton(attribute - FirstLowInvalidHeapAttributeNumber);
  read_only_columns(slot, wanted);
  bms_free(wanted);

  const bool found = table_tuple_fetch_row_version(table, &tid, SnapshotAny, slot);
  if (found) slot_getsomeattrs(slot, attribute);
  if (!found || movable_bytes(slot, attribute - 1) != static_cast<size_t>(bytes)) {
    elog(ERROR, "a sampled row has changed");
  }
  memcpy(VARDATA(result), VARDATA_ANY(DatumGetPointer(slot->tts_values[attribute - 1])) + offset,
         length);
  ExecDropSingleTupleTableSlot(slot);
}

}  // namespace winnow

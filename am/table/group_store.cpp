#include "am/table/group_store.hpp"

#include <algorithm>

#include "am/storage/pause_point.hpp"
#include "am/table/chunk_removal.hpp"
#include "am/table/stub.hpp"
#include "columnar/byte_stream.hpp"
#include "columnar/interrupts.hpp"

extern "C" {
#include "access/genam.h"
#include "access/heapam.h"
#include "access/heaptoast.h"
#include "access/toast_internals.h"
#include "access/xact.h"
#include "catalog/catalog.h"
#include "common/pg_prng.h"
#include "miscadmin.h"
#include "port/pg_crc32c.h"
#include "storage/procarray.h"
#include "utils/fmgroids.h"
#include "utils/snapmgr.h"
}

namespace winnow {
namespace {

// The directories are TOAST values whose ids GetNewObjectId() never gives. An entry's chunk number
// is the id of what it lists.
constexpr StoredId kGroupDirectory{1, 0};
constexpr StoredId kDictionaryDirectory{2, 0};
constexpr StoredId kBegunDirectory{3, 0};

// A dictionary whose writing has begun, and may have ended.
struct BegunEntry {
  StoredId stored;
  TransactionId writer;
};
static_assert(sizeof(BegunEntry) == 12);

constexpr size_t kChunkPayload = 1992;
static_assert(sizeof(pg_crc32c) + kChunkPayload == TOAST_MAX_CHUNK_SIZE);

// Covers the chunk's place too, so that no chunk of another value passes for it.
pg_crc32c checksum_of(StoredId value, int32 number, Bytes payload) {
  const uint32_t place[] = {value.id, value.salt, static_cast<uint32_t>(number)};
  pg_crc32c checksum;
  INIT_CRC32C(checksum);
  COMP_CRC32C(checksum, place, sizeof place);
  COMP_CRC32C(checksum, payload.data(), payload.size());
  FIN_CRC32C(checksum);
  return checksum;
}

template <class Entry>
Bytes entry_bytes(const Entry& entry) {
  return {reinterpret_cast<const uint8_t*>(&entry), sizeof entry};
}

int32 entry_number(StoredId listed) { return static_cast<int32>(listed.id); }

}  // namespace

// Its bytes are in a buffer that is pinned until the next chunk is read.
struct GroupStore::Chunk {
  int32 number;
  Bytes data;
  ItemPointerData tid;
  uint32_t note;

  Bytes payload() const { return data.subspan(sizeof(pg_crc32c)); }
  bool belongs_to(StoredId value) const {
    return data.size() >= sizeof(pg_crc32c) &&
           load_unaligned<pg_crc32c>(data.data()) == checksum_of(value, number, payload());
  }
};

void GroupStore::open() {
  if (toast_ != nullptr) return;
  check_stored(OidIsValid(toast_id_), "the table has no TOAST relation");
  pg_call([&] {
    const LOCKMODE lock = access_ == Access::Write ? RowExclusiveLock : AccessShareLock;
    toast_ = table_open(toast_id_, lock);
    valid_index_ = toast_open_indexes(toast_, lock, &indexes_, &index_count_);
    slot_ = table_slot_create(toast_, nullptr);
    scan_ = WINNOW_BEGIN_INDEX_SCAN(toast_, indexes_[valid_index_], SnapshotAny, 3);
  });
}

// A writer keeps its locks, which is what REINDEX CONCURRENTLY waits for.
void GroupStore::close() {
  if (toast_ == nullptr) return;
  const LOCKMODE lock = access_ == Access::Write ? NoLock : AccessShareLock;
  held_ = {};
  index_endscan(scan_);
  ExecDropSingleTupleTableSlot(slot_);
  toast_close_indexes(indexes_, index_count_, lock);
  table_close(std::exchange(toast_, nullptr), lock);
}

void GroupStore::seek(Oid id, int32 first, int32 last, Snapshot snapshot) {
  open();
  held_ = {};
  pg_call([&] {
    ScanKeyData keys[3];
    ScanKeyInit(&keys[0], 1, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(id));
    ScanKeyInit(&keys[1], 2, BTGreaterEqualStrategyNumber, F_INT4GE, Int32GetDatum(first));
    ScanKeyInit(&keys[2], 2, BTLessEqualStrategyNumber, F_INT4LE, Int32GetDatum(last));
    scan_->xs_snapshot = snapshot;
    index_rescan(scan_, keys, lengthof(keys), nullptr, 0);
  });
}

// TOAST rows are never updated, so an index entry leads to one row at most.
bool GroupStore::next(Chunk& chunk, bool backward) {
  check_interrupts();
  held_ = {};
  const bool found = pg_call([&] {
    while (index_getnext_tid(scan_, backward ? BackwardScanDirection : ForwardScanDirection)) {
      if (!index_fetch_heap(scan_, slot_)) continue;
      slot_getallattrs(slot_);
      return true;
    }
    return false;
  });
  if (!found) return false;

  check_stored(!slot_->tts_isnull[1] && !slot_->tts_isnull[2], "a chunk is NULL");
  char* data = DatumGetPointer(slot_->tts_values[2]);
  check_stored(!VARATT_IS_EXTERNAL(data) && !VARATT_IS_COMPRESSED(data) &&
                   VARSIZE_ANY_EXHDR(data) <= TOAST_MAX_CHUNK_SIZE,
               "a chunk has an impossible size");
  chunk.number = DatumGetInt32(slot_->tts_values[1]);
  chunk.data = {reinterpret_cast<const uint8_t*>(VARDATA_ANY(data)), VARSIZE_ANY_EXHDR(data)};
  chunk.tid = slot_->tts_tid;
  chunk.note =
      HeapTupleHeaderGetRawCommandId(reinterpret_cast<HeapTupleTableSlot*>(slot_)->tuple->t_data);
  return true;
}

void GroupStore::read(StoredId value, size_t offset, std::span<uint8_t> out) {
  const auto last = static_cast<int32>((offset + out.size() - 1) / kChunkPayload);
  for (bool is_scanning = false; !out.empty();) {
    const auto number = static_cast<int32>(offset / kChunkPayload);
    if (held_.value != value || held_.number != number) {
      if (!std::exchange(is_scanning, true)) seek(value.id, number, last, SnapshotAny);
      Chunk chunk;
      check_stored(next(chunk) && chunk.number == number, "a chunk is missing");
      check_stored(chunk.belongs_to(value), "a chunk fails its checksum");
      held_ = {value, number, chunk.payload()};
    }
    const size_t start = offset % kChunkPayload;
    const size_t count = std::min(out.size(), kChunkPayload - start);
    check_stored(start + count <= held_.payload.size(), "a chunk is too short");
    std::copy_n(held_.payload.data() + start, count, out.data());
    offset += count;
    out = out.subspan(count);
  }
}

bool GroupStore::has_chunk(Oid id, int32 first, int32 last) {
  Chunk chunk;
  seek(id, first, last, SnapshotAny);
  return next(chunk);
}

bool GroupStore::is_listed(StoredId group) {
  return has_chunk(kGroupDirectory.id, entry_number(group), entry_number(group));
}

StoredId GroupStore::new_id(Oid old_toast) {
  open();
  GroupStore old(old_toast);
  for (;;) {
    const StoredId stored{pg_call([&] {
                            return GetNewOidWithIndex(toast_,
                                                      RelationGetRelid(indexes_[valid_index_]), 1);
                          }),
                          pg_prng_uint32(&pg_global_prng_state) >> (32 - kSaltBits)};
    const int32 number = entry_number(stored);
    if (is_listed(stored) || has_chunk(kBegunDirectory.id, number, number)) continue;
    if (!OidIsValid(old_toast) || !old.has_chunk(stored.id, 0, PG_INT32_MAX)) return stored;
  }
}

void GroupStore::insert(StoredId value, int32 number, Bytes payload) {
  check_interrupts();
  open();
  alignas(int32) char data[VARHDRSZ + TOAST_MAX_CHUNK_SIZE];
  const pg_crc32c checksum = checksum_of(value, number, payload);
  SET_VARSIZE(data, VARHDRSZ + sizeof checksum + payload.size());
  memcpy(data + VARHDRSZ, &checksum, sizeof checksum);
  memcpy(data + VARHDRSZ + sizeof checksum, payload.data(), payload.size());

  pg_call([&] {
    Datum values[] = {ObjectIdGetDatum(value.id), Int32GetDatum(number), PointerGetDatum(data)};
    bool is_null[] = {false, false, false};
    HeapTuple tuple = heap_form_tuple(RelationGetDescr(toast_), values, is_null);
    // A frozen row that no index names would never be found again.
    HOLD_INTERRUPTS();
    heap_insert(toast_, tuple, FirstCommandId, HEAP_INSERT_FROZEN | HEAP_INSERT_NO_LOGICAL,
                nullptr);
    if (unindexed_ != nullptr) *unindexed_ = tuple->t_self;
    for (Relation index : std::span(indexes_, index_count_)) {
      if (!index->rd_index->indisready) continue;
      index_insert(index, values, is_null, &tuple->t_self, toast_, UNIQUE_CHECK_YES, false,
                   nullptr);
    }
    if (unindexed_ != nullptr) unindexed_->reset();
    RESUME_INTERRUPTS();
    heap_freetuple(tuple);
  });
}

void GroupStore::insert_value(StoredId value, Bytes bytes) {
  for (size_t offset = 0; offset < bytes.size(); offset += kChunkPayload) {
    insert(value, static_cast<int32>(offset / kChunkPayload),
           bytes.subspan(offset, std::min(kChunkPayload, bytes.size() - offset)));
  }
}

// The entry comes first, so that VACUUM finds what a crash leaves.
void GroupStore::write_group(const GroupEntry& entry, Bytes bytes) {
  insert(kGroupDirectory, entry_number(entry.stored), entry_bytes(entry));
  pause_point("group: entry written");
  insert_value(entry.stored, bytes);
}

// The entry comes last, because other writers use a dictionary as soon as it is listed.
void GroupStore::write_dictionary(const DictionaryEntry& entry, Bytes bytes) {
  const BegunEntry begun{entry.name.stored, pg_call(GetCurrentTransactionId)};
  insert(kBegunDirectory, entry_number(begun.stored), entry_bytes(begun));
  insert_value(entry.name.stored, bytes);
  pause_point("dictionary: chunks written");
  insert(kDictionaryDirectory, entry_number(entry.name.stored), entry_bytes(entry));
}

// Adds the entries that were sought, from the last to the first. No row is read through a
// directory, so a damaged entry is passed over: it only costs space.
template <class Entry>
void GroupStore::list(StoredId directory, std::vector<Entry>& entries, size_t limit) {
  for (Chunk chunk; entries.size() < limit && next(chunk, true);) {
    if (chunk.belongs_to(directory) && chunk.payload().size() >= sizeof(Entry)) {
      entries.push_back(load_unaligned<Entry>(chunk.payload().data()));
    }
  }
}

// Ids wrap around, so the greatest may be the oldest.
std::vector<GroupEntry> GroupStore::groups_before(StoredId newer, size_t limit) {
  std::vector<GroupEntry> groups;
  seek(kGroupDirectory.id, PG_INT32_MIN, entry_number(newer), SnapshotSelf);
  list(kGroupDirectory, groups, limit);
  seek(kGroupDirectory.id, entry_number(newer), PG_INT32_MAX, SnapshotSelf);
  list(kGroupDirectory, groups, limit);
  return groups;
}

bool GroupStore::has_groups() { return has_chunk(kGroupDirectory.id, PG_INT32_MIN, PG_INT32_MAX); }

std::vector<DictionaryEntry> GroupStore::dictionaries() {
  std::vector<DictionaryEntry> dictionaries;
  seek(kDictionaryDirectory.id, PG_INT32_MIN, PG_INT32_MAX, SnapshotAny);
  list(kDictionaryDirectory, dictionaries);
  return dictionaries;
}

std::vector<GroupEntry> GroupStore::groups_to_sweep() {
  std::vector<GroupEntry> groups;
  seek(kGroupDirectory.id, PG_INT32_MIN, PG_INT32_MAX, SnapshotSelf);
  list(kGroupDirectory, groups);
  return groups;
}

// Once a sweep that was cut short has removed a group's chunks, an ordinary TOAST value may get its
// id. The checksum tells them apart.
void GroupStore::delete_chunks(StoredId value, int32 first, int32 last) {
  std::vector<ItemPointerData> chunks;
  seek(value.id, first, last, SnapshotSelf);
  for (Chunk chunk; next(chunk);) {
    if (chunk.belongs_to(value)) chunks.push_back(chunk.tid);
  }
  pg_call([&] { remove_chunks(toast_, chunks); });
}

// The entry goes last, so that the next VACUUM finds what a crash leaves.
void GroupStore::delete_group(StoredId group) {
  delete_chunks(group, 0, PG_INT32_MAX);
  pause_point("sweep: chunks removed");
  delete_chunks(kGroupDirectory, entry_number(group), entry_number(group));
}

void GroupStore::delete_unindexed(const ItemPointerData& chunk) {
  open();
  pg_call([&] { remove_chunks(toast_, {&chunk, 1}); });
}

void GroupStore::delete_abandoned_dictionaries() {
  std::vector<BegunEntry> entries;
  seek(kBegunDirectory.id, PG_INT32_MIN, PG_INT32_MAX, SnapshotSelf);
  list(kBegunDirectory, entries);
  for (const BegunEntry& entry : entries) {
    if (pg_call([&] { return TransactionIdIsInProgress(entry.writer); })) continue;
    const int32 number = entry_number(entry.stored);
    if (!has_chunk(kDictionaryDirectory.id, number, number)) {
      delete_chunks(entry.stored, 0, PG_INT32_MAX);
    }
    delete_chunks(kBegunDirectory, number, number);
  }
}

uint32_t GroupStore::noted_dead_rows() {
  uint32_t rows = 0;
  seek(kGroupDirectory.id, PG_INT32_MIN, PG_INT32_MAX, SnapshotSelf);
  for (Chunk entry; next(entry);) rows = std::max(rows, entry.note);
  return rows;
}

// The new note is written before the old one is erased.
void GroupStore::note_dead_rows(uint32_t rows, std::optional<StoredId> group) {
  std::vector<ItemPointerData> outdated;
  bool is_noted = false;
  seek(kGroupDirectory.id, PG_INT32_MIN, PG_INT32_MAX, SnapshotSelf);
  for (Chunk entry; next(entry);) {
    if (!is_noted && (!group || entry.number == entry_number(*group))) {
      if (entry.note != rows) pg_call([&] { write_note(toast_, entry.tid, rows); });
      is_noted = true;
    } else if (entry.note != 0) {
      outdated.push_back(entry.tid);
    }
  }
  for (const ItemPointerData& entry : outdated) pg_call([&] { write_note(toast_, entry, 0); });
}

}  // namespace winnow

#include "am/table/group_writer.hpp"

#include <unordered_map>

#include "am/table/group_cache.hpp"

extern "C" {
#include "access/detoast.h"
#include "access/table.h"
#include "storage/lmgr.h"
#include "utils/rel.h"
}

namespace winnow {

bool pack_every_row = false;

namespace {

constexpr size_t kMaxPackedRowBytes = kGroupBytes / 2;

// A dictionary is trained once a column has this much in the table's newest groups.
constexpr size_t kTrainingBytes = size_t{2} << 20;
constexpr size_t kTrainingGroups = 64;

// Never destroyed: a writer may outlive the statics when the backend exits.
auto& open_groups = *new std::unordered_map<uint64_t, const GroupBuilder*>;

// Finds each column's dictionary, anew for every group, since TRUNCATE may have taken it away.
class TableDictionaries final : public GroupBuilder::Dictionaries {
 public:
  TableDictionaries(GroupStore& store, Oid old_toast, StoredId group)
      : store_(store), old_toast_(old_toast), group_(group) {}

  GroupBuilder::Dictionary for_column(uint32_t column, size_t bytes) override {
    if (bytes < kFrameBytes) return {};
    if (!entries_) entries_ = store_.dictionaries();
    DictionaryName name;
    bool found = false;
    for (const DictionaryEntry& entry : *entries_) {
      if (entry.column != column) continue;
      name = entry.name;
      found = true;
    }
    if (!found && bytes >= kTrainingBytes / kTrainingGroups / 2) name = train(column);
    if (name.bytes == 0) return {};
    return {name, &cached_dictionary(store_, name)};
  }

 private:
  // No stub is pinned for these groups, so any of them may be half written or half deleted.
  template <class Visit>
  void visit_newest_groups(uint32_t column, Visit visit) {
    for (const GroupEntry& entry : store_.groups_before(group_, kTrainingGroups)) {
      try {
        StoredGroup group(store_, entry.stored);
        if (column < group.columns() && !visit(group)) return;
      } catch (const Error& error) {
        if (error.kind() != Error::Kind::IndexCorrupted) throw;
      }
    }
  }

  DictionaryName train(uint32_t column) {
    size_t available = 0;
    visit_newest_groups(column, [&](StoredGroup& group) {
      available += group.reader().frame_bytes(column);
      return available < kTrainingBytes;
    });
    if (available < kTrainingBytes) return {};

    ByteWriter samples;
    std::vector<size_t> sizes;
    visit_newest_groups(column, [&](StoredGroup& group) {
      for (size_t i = 0; i < group.reader().frame_count(column); ++i) {
        const Bytes frame = group.reader().frame(group, column, i);
        samples.put_bytes(frame);
        sizes.push_back(frame.size());
      }
      return samples.size() < kTrainingBytes;
    });
    if (samples.size() < kTrainingBytes) return {};

    const std::vector<uint8_t> content = FrameDictionary::train(samples.bytes(), sizes);
    const DictionaryName name{store_.new_id(old_toast_), static_cast<uint32_t>(content.size())};
    store_.write_dictionary({name, column}, content);
    return name;
  }

  GroupStore& store_;
  Oid old_toast_;
  StoredId group_;
  std::optional<std::vector<DictionaryEntry>> entries_;
};

std::vector<uint8_t> integer_bytes_of(TupleDesc columns) {
  std::vector<uint8_t> bytes(columns->natts);
  for (int i = 0; i < columns->natts; ++i) {
    const Form_pg_attribute column = TupleDescAttr(columns, i);
    bytes[i] = column->attbyval ? static_cast<uint8_t>(column->attlen) : 0;
  }
  return bytes;
}

// Signed whatever the type, so that a zone map outlives a change of type that rewrites nothing.
int64_t integer_of(Datum value, int length) {
  switch (length) {
    case 1:
      return static_cast<int8>(DatumGetChar(value));
    case 2:
      return DatumGetInt16(value);
    case 4:
      return DatumGetInt32(value);
    default:
      return DatumGetInt64(value);
  }
}

void add_varlena(GroupBuilder& rows, uint32_t column, Datum datum) {
  auto* const given = reinterpret_cast<varlena*>(DatumGetPointer(datum));
  varlena* value = given;
  if (VARATT_IS_EXTERNAL(given) || VARATT_IS_COMPRESSED(given)) {
    value = pg_call([&] { return detoast_attr(given); });
  }
  rows.add_string(column,
                  {reinterpret_cast<const uint8_t*>(VARDATA_ANY(value)), VARSIZE_ANY_EXHDR(value)});
  if (value != given) pfree(value);
}

// REINDEX CONCURRENTLY's snapshot would see a frozen chunk that its writer is about to index, and
// index it too. One that starts later waits for the lock that is taken here, and kept.
//
// It has its indexes locked from start to end, unlike one that failed and left its copy behind.
bool is_being_reindexed(Oid toast_id) {
  Relation toast = table_open(toast_id, RowExclusiveLock);
  List* indexes = RelationGetIndexList(toast);
  bool is_locked = false;
  for (int i = 0; list_length(indexes) > 1 && i < list_length(indexes) && !is_locked; ++i) {
    const Oid index = list_nth_oid(indexes, i);
    is_locked = !ConditionalLockRelationOid(index, ShareUpdateExclusiveLock);
    if (!is_locked) UnlockRelationOid(index, ShareUpdateExclusiveLock);
  }
  list_free(indexes);
  table_close(toast, NoLock);
  return is_locked;
}

// The size of the row's values, or nothing if it cannot be packed. A packed row must also fit a
// page as a plain one, or it could never be updated or restored.
std::optional<size_t> packed_bytes(TupleDesc columns, const Datum* values, const bool* is_null) {
  size_t bytes = 0;
  size_t bytes_on_page = MAXALIGN(SizeofHeapTupleHeader + BITMAPLEN(columns->natts));
  for (int i = 0; i < columns->natts; ++i) {
    const Form_pg_attribute column = TupleDescAttr(columns, i);
    if (is_null[i] || column->attisdropped) continue;
    const size_t size = column->attlen > 0 ? column->attlen : toast_raw_datum_size(values[i]);
    if (size > kMaxPackedValueBytes) return std::nullopt;
    bytes += size;
    const bool stays_on_page = column->attlen > 0 || column->attstorage == TYPSTORAGE_PLAIN;
    bytes_on_page = att_align_nominal(bytes_on_page, column->attalign) +
                    (stays_on_page ? size : Min(size, MAXALIGN(TOAST_POINTER_SIZE) + VARHDRSZ));
  }
  if (bytes > kMaxPackedRowBytes || bytes_on_page > MaxHeapTupleSize) return std::nullopt;
  return bytes;
}

}  // namespace

bool may_pack_table(Relation table) {
  const Oid toast = table->rd_rel->reltoastrelid;
  return OidIsValid(toast) && !is_being_reindexed(toast);
}

bool fits_group(TupleDesc columns, const Datum* values, const bool* is_null) {
  return packed_bytes(columns, values, is_null).has_value();
}

bool may_pack_row(TupleDesc columns, const Datum* values, const bool* is_null) {
  const std::optional<size_t> bytes = packed_bytes(columns, values, is_null);
  return bytes && (*bytes > sizeof(Stub) || pack_every_row);
}

GroupWriter::GroupWriter(Relation table)
    : toast_(table->rd_rel->reltoastrelid),
      old_toast_(table->rd_toastoid),
      id_(GroupStore(toast_).new_id(old_toast_)),
      rows_(integer_bytes_of(RelationGetDescr(table))) {
  open_groups.emplace(id_.key(), &rows_);
}

GroupWriter::~GroupWriter() { open_groups.erase(id_.key()); }

const GroupBuilder* GroupWriter::unwritten(StoredId group) {
  if (open_groups.empty()) return nullptr;
  const auto found = open_groups.find(group.key());
  return found == open_groups.end() ? nullptr : found->second;
}

Stub GroupWriter::add(TupleDesc columns, const Datum* values, const bool* is_null) {
  for (uint32_t i = 0; i < rows_.columns(); ++i) {
    const Form_pg_attribute column = TupleDescAttr(columns, static_cast<int>(i));
    if (is_null[i] || column->attisdropped) {
      rows_.add_null(i);
    } else if (column->attbyval) {
      rows_.add_integer(i, integer_of(values[i], column->attlen));
    } else if (column->attlen > 0) {
      rows_.add_string(i, {reinterpret_cast<const uint8_t*>(DatumGetPointer(values[i])),
                           static_cast<size_t>(column->attlen)});
    } else {
      add_varlena(rows_, i, values[i]);
    }
  }
  rows_.end_row();
  return Stub::of(id_, rows_.rows() - 1);
}

void GroupWriter::write() {
  // A savepoint can catch the failure to write an outer transaction's group. Its chunks are frozen
  // and cannot be written twice, so that transaction must not commit.
  if (write_began_) {
    WINNOW_RAISE(errcode(ERRCODE_TRANSACTION_ROLLBACK),
                 errmsg("rows that this transaction loaded could not be written"),
                 errdetail("An error that a savepoint caught interrupted the writing."),
                 errhint("Roll back and load them again."));
  }
  GroupStore store(toast_, GroupStore::Access::Write, &unindexed_chunk_);
  TableDictionaries dictionaries(store, old_toast_, id_);
  const ByteWriter bytes = rows_.encode(dictionaries);
  write_began_ = true;
  store.write_group({id_, rows_.rows(), static_cast<uint32_t>(rows_.memory())}, bytes.bytes());
}

void GroupWriter::delete_written_part() {
  GroupStore store(toast_, GroupStore::Access::Write);
  if (unindexed_chunk_) store.delete_unindexed(*unindexed_chunk_);
  if (write_began_) store.delete_group(id_);
}

}  // namespace winnow

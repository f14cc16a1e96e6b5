#include "am/table/packed_row.hpp"

#include <array>

#include "am/table/group_cache.hpp"
#include "am/table/group_writer.hpp"

extern "C" {
#include "access/sysattr.h"
#include "access/tupdesc_details.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "storage/lmgr.h"
#include "utils/lsyscache.h"
}

namespace winnow {
namespace {

constexpr auto kAllColumns = [] {
  std::array<int16, MaxTupleAttributeNumber> columns{};
  for (size_t i = 0; i < columns.size(); ++i) columns[i] = static_cast<int16>(i);
  return columns;
}();

// What the last read that failed found wrong.
char last_fault[128];

Error naming_table(const Error& error, Oid table) {
  const std::string name = pg_call([&] { return get_rel_name(table); });
  return {error.kind(), "cannot read table \"" + name + "\": " + error.what(), error.hint()};
}

// Runs `read` on the table's store. False if it meets missing or damaged bytes, which the shared
// decoders report as an index's.
template <class Read>
bool try_reading(const PackedRow& row, Read read) {
  return pg_entry([&] {
    GroupStore store(row.toast);
    try {
      read(store);
      return true;
    } catch (const Error& error) {
      if (error.kind() == Error::Kind::Unsupported) throw naming_table(error, row.table);
      if (error.kind() != Error::Kind::IndexCorrupted) throw;
      const char* reason = strstr(error.what(), ": ");
      strlcpy(last_fault, reason != nullptr ? reason + 2 : error.what(), sizeof last_fault);
      return false;
    }
  });
}

char* allocate(MemoryContext memory, size_t bytes) {
  void* allocated = MemoryContextAllocExtended(memory, bytes, MCXT_ALLOC_NO_OOM);
  if (allocated == nullptr) throw std::bad_alloc();
  return static_cast<char*>(allocated);
}

// A value gets the header that it would have in a heap tuple.
Datum datum_of(Bytes bytes, const FormData_pg_attribute& column, MemoryContext memory) {
  size_t header = 0;
  if (column.attlen > 0) {
    check_stored(bytes.size() == static_cast<size_t>(column.attlen), "a value has the wrong size");
  } else {
    const bool is_short =
        column.attstorage != TYPSTORAGE_PLAIN && VARHDRSZ_SHORT + bytes.size() <= VARATT_SHORT_MAX;
    header = is_short ? VARHDRSZ_SHORT : VARHDRSZ;
  }
  char* value = allocate(memory, header + bytes.size());
  if (header == VARHDRSZ_SHORT) SET_VARSIZE_SHORT(value, header + bytes.size());
  if (header == VARHDRSZ) SET_VARSIZE(value, header + bytes.size());
  if (!bytes.empty()) memcpy(value + header, bytes.data(), bytes.size());
  return PointerGetDatum(value);
}

// The value of a column that was added after the row was packed.
std::optional<Datum> missing_value(TupleDesc columns, int column) {
  const AttrMissing* missing = columns->constr != nullptr ? columns->constr->missing : nullptr;
  if (missing == nullptr || !missing[column].am_present) return std::nullopt;
  return missing[column].am_value;
}

template <class Group>
void read_values(Group& group, uint32_t row, TupleDesc columns, ColumnList wanted, Datum* values,
                 bool* is_null, MemoryContext memory) {
  check_stored(row < group.rows(), "it has too few rows");
  for (const int16 i : wanted) {
    const FormData_pg_attribute& column = *TupleDescAttr(columns, i);
    const auto stored = static_cast<uint32_t>(i);
    std::optional<Datum> value;
    if (stored >= group.columns()) {
      value = missing_value(columns, i);
    } else if (!column.attisdropped) {
      check_stored(group.holds_integers(stored) == column.attbyval, "a column has the wrong type");
      if (column.attbyval) {
        if (const auto integer = group.integer(stored, row)) value = Int64GetDatum(*integer);
      } else if (const auto bytes = group.string(stored, row)) {
        value = datum_of(*bytes, column, memory);
      }
    }
    values[i] = value.value_or(0);
    is_null[i] = !value;
  }
}

// Exclusion constraints, ON CONFLICT and BRIN read rows that are not committed, and whose group may
// still be in the memory of the backend that is loading them. False if the row's insert aborted.
bool wait_for_inserter(const PackedRow& row) {
  const TransactionId inserter = HeapTupleHeaderGetRawXmin(row.stub);
  if (HeapTupleHeaderXminCommitted(row.stub) || TransactionIdIsCurrentTransactionId(inserter) ||
      RecoveryInProgress()) {
    return true;
  }
  XactLockTableWait(inserter, nullptr, nullptr, XLTW_None);
  return TransactionIdDidCommit(inserter);
}

}  // namespace

ColumnList first_columns(int count) { return ColumnList(kAllColumns).first(count); }

ColumnList listed_columns(const Bitmapset* attributes, int count) {
  const auto has = [&](int attribute) {
    return bms_is_member(attribute - FirstLowInvalidHeapAttributeNumber, attributes);
  };
  auto* columns = static_cast<int16*>(palloc(sizeof(int16) * count));
  size_t listed = 0;
  for (const int16 column : first_columns(count)) {
    if (has(column + 1) || has(InvalidAttrNumber)) columns[listed++] = column;
  }
  return {columns, listed};
}

void read_packed_row(const PackedRow& row, TupleDesc columns, ColumnList wanted, Datum* values,
                     bool* is_null, MemoryContext memory) {
  if (wanted.empty()) return;
  const Stub stub = stub_of(row.stub);
  const auto read = [&](GroupStore& store) {
    if (const GroupBuilder* unwritten = GroupWriter::unwritten(stub.group())) {
      read_values(*unwritten, stub.row(), columns, wanted, values, is_null, memory);
    } else {
      StoredGroup group(store, stub.group());
      read_values(group, stub.row(), columns, wanted, values, is_null, memory);
    }
  };
  // The caller's context may be one that cannot free, such as a sort's bump context, and scans,
  // catalog look-ups and lock waits all call pfree().
  MemoryContext outer = MemoryContextSwitchTo(memory);
  for (bool waited = false; !try_reading(row, read); waited = true) {
    if (waited) report_damaged_group(row, last_fault);
    if (wait_for_inserter(row)) continue;
    for (const int16 i : wanted) is_null[i] = true;
    break;
  }
  MemoryContextSwitchTo(outer);
}

bool summarize_packed_column(const PackedRow& row, int column, ColumnSummary* summary,
                             uint32_t* rows) {
  const StoredId id = stub_of(row.stub).group();
  if (GroupWriter::unwritten(id) != nullptr) return false;
  bool has_column = false;
  const bool read = try_reading(row, [&](GroupStore& store) {
    const StoredGroup group(store, id);
    has_column = static_cast<uint32_t>(column) < group.columns();
    if (has_column) *summary = group.reader().summary(column);
    *rows = group.rows();
  });
  if (!read) report_damaged_group(row, last_fault);
  return has_column;
}

void report_damaged_group(const PackedRow& row, const char* fault) {
  ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
          errmsg("column group %u of table \"%s\" is corrupted: %s", stub_of(row.stub).group_id,
                 get_rel_name(row.table), fault),
          errhint("The group is a value of the table's TOAST relation. If REINDEX of that relation "
                  "does not help, restore the table from a backup."));
}

}  // namespace winnow

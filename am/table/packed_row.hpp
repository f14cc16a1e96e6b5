// Reads the values of the row that a stub stands for. These are PostgreSQL C, and may raise.
#pragma once

#include <span>

#include "am/table/stub.hpp"

extern "C" {
#include "utils/rel.h"
}

namespace winnow {

// Columns, counted from 0, in ascending order.
using ColumnList = std::span<const int16>;

ColumnList first_columns(int count);

// The list is allocated. `attributes` is a set as pull_varattnos() makes it, in which a whole row
// means every column.
ColumnList listed_columns(const Bitmapset* attributes, int count);

// Whoever reads it has the stub's buffer pinned, which keeps VACUUM from deleting the group.
struct PackedRow {
  Oid table;
  Oid toast;
  const HeapTupleHeaderData* stub;

  static PackedRow of(Relation table, const HeapTupleHeaderData* stub) {
    return {RelationGetRelid(table), table->rd_rel->reltoastrelid, stub};
  }
};

// Sets the `wanted` elements of `values` and `is_null`. It allocates in `memory` only, never in the
// current context. It may wait for another transaction, so no buffer may be locked.
void read_packed_row(const PackedRow& row, TupleDesc columns, ColumnList wanted, Datum* values,
                     bool* is_null, MemoryContext memory);

// Summarises a column of the row's group, which has `rows` rows. False if the group is not written
// yet, or is older than the column.
bool summarize_packed_column(const PackedRow& row, int column, ColumnSummary* summary,
                             uint32_t* rows);

[[noreturn]] void report_damaged_group(const PackedRow& row, const char* fault);

}  // namespace winnow

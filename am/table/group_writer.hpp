// Packs rows of a table into one group: decides which rows may go in, gathers them and writes them.
#pragma once

#include <optional>

#include "am/table/group_builder.hpp"
#include "am/table/stub.hpp"

extern "C" {
#include "utils/relcache.h"
}

namespace winnow {

// The setting winnow.pack_every_row: pack also where it does not pay, so that tests meet stubs.
extern bool pack_every_row;

// A load or a rewrite leaves its first rows plain, since a group of a few rows saves nothing.
inline uint32_t plain_rows_before_packing() { return pack_every_row ? 0 : 256; }

// These are PostgreSQL C, and may raise.
bool may_pack_table(Relation table);
bool fits_group(TupleDesc columns, const Datum* values, const bool* is_null);
bool may_pack_row(TupleDesc columns, const Datum* values, const bool* is_null);  // and it pays

class GroupWriter {
 public:
  explicit GroupWriter(Relation table);
  GroupWriter(const GroupWriter&) = delete;
  GroupWriter& operator=(const GroupWriter&) = delete;
  ~GroupWriter();

  // The rows of a group that this backend has yet to write, or null.
  static const GroupBuilder* unwritten(StoredId group);

  // The row must pass fits_group(). After an error the writer is of no more use.
  Stub add(TupleDesc columns, const Datum* values, const bool* is_null);
  const GroupBuilder& rows() const { return rows_; }

  void write();

  // For VACUUM, once the failure of write() has been rolled back. No stub may name the group.
  void delete_written_part();

 private:
  Oid toast_;
  Oid old_toast_;
  StoredId id_;
  GroupBuilder rows_;
  bool write_began_ = false;
  std::optional<ItemPointerData> unindexed_chunk_;
};

}  // namespace winnow

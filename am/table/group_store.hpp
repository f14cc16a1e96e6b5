// Keeps groups and dictionaries in a table's TOAST relation, and lists them there.
//
// Each is cut into TOAST rows with a checksum, under a value id of its own. The rows are inserted
// frozen, so that they outlive the transaction that wrote them whether it commits or not.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "am/pg/boundary.hpp"
#include "am/table/group_format.hpp"
#include "columnar/page.hpp"

extern "C" {
#include "storage/itemptr.h"
}

struct IndexScanDescData;
struct RelationData;
struct SnapshotData;
struct TupleTableSlot;

namespace winnow {

// A later version may add to the end of an entry of either kind.
struct GroupEntry {
  StoredId stored;
  uint32_t rows;
  uint32_t raw_bytes;
};
static_assert(sizeof(GroupEntry) == 16);

// An empty dictionary records that the column has nothing to learn from.
struct DictionaryEntry {
  DictionaryName name;
  uint32_t column;
};
static_assert(sizeof(DictionaryEntry) == 16);

class GroupStore {
 public:
  enum class Access { Read, Write };

  // Costs nothing until it is used.
  // While a new row has yet to be indexed, its place is in `unindexed`, if that is given.
  explicit GroupStore(Oid toast, Access access = Access::Read,
                      std::optional<ItemPointerData>* unindexed = nullptr)
      : toast_id_(toast), access_(access), unindexed_(unindexed) {}
  GroupStore(const GroupStore&) = delete;
  GroupStore& operator=(const GroupStore&) = delete;
  ~GroupStore() {
    if (toast_ != nullptr && may_release_resources()) close();
  }

  // Gives up its pins. The store can be used again.
  void close();
  Oid toast() const { return toast_id_; }

  // Throws an Error, which leaves the store usable, if the bytes are missing or damaged.
  void read(StoredId value, size_t offset, std::span<uint8_t> out);

  // During a rewrite, `old_toast` has the ids that the plain rows' large values will keep.
  StoredId new_id(Oid old_toast);
  void write_group(const GroupEntry& entry, Bytes bytes);
  void write_dictionary(const DictionaryEntry& entry, Bytes bytes);

  // These may include groups that are incomplete, or that VACUUM is deleting.
  std::vector<GroupEntry> groups_before(StoredId newer, size_t limit);  // the newest first
  bool has_groups();
  bool is_listed(StoredId group);
  std::vector<DictionaryEntry> dictionaries();

  // Only VACUUM calls these.
  std::vector<GroupEntry> groups_to_sweep();
  void delete_group(StoredId group);
  void delete_unindexed(const ItemPointerData& chunk);
  void delete_abandoned_dictionaries();

  // The number of dead rows whose space VACUUM has yet to free. It is kept with one group's entry,
  // by default any, and so goes when that group does.
  uint32_t noted_dead_rows();
  void note_dead_rows(uint32_t rows, std::optional<StoredId> group = std::nullopt);

 private:
  struct Chunk;

  // The chunk that read() took last, while its buffer is still pinned.
  struct HeldChunk {
    StoredId value;
    int32 number = -1;
    Bytes payload;
  };

  void open();
  void seek(Oid id, int32 first, int32 last, SnapshotData* snapshot);
  bool next(Chunk& chunk, bool backward = false);
  bool has_chunk(Oid id, int32 first, int32 last);
  void insert(StoredId value, int32 number, Bytes payload);
  void insert_value(StoredId value, Bytes bytes);
  void delete_chunks(StoredId value, int32 first, int32 last);
  template <class Entry>
  void list(StoredId directory, std::vector<Entry>& entries, size_t limit = SIZE_MAX);

  Oid toast_id_;
  Access access_;
  std::optional<ItemPointerData>* unindexed_;
  RelationData* toast_ = nullptr;
  RelationData** indexes_ = nullptr;
  int index_count_ = 0;
  int valid_index_ = 0;
  IndexScanDescData* scan_ = nullptr;
  TupleTableSlot* slot_ = nullptr;
  HeldChunk held_;
};

}  // namespace winnow

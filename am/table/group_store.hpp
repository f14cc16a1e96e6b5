// Keeps groups and dictionaries in a table's TOAST relation, and lists them there.
//
// Each is cut into TOAST rows with a checksum, under a value id of its own. The rows are inserted
// frozen, so that they outlive the transaction that wrote them whether it commits or not.
#pragma once

#include <span>
#include <vector>

#include "am/pg/boundary.hpp"
#include "am/table/group_format.hpp"
#include "columnar/page.hpp"

struct IndexScanDescData;
struct RelationData;
struct SnapshotData;
struct TupleTableSlot;

namespace winnow {

struct GroupEntry {
  StoredId stored;
  uint32_t rows;
};
static_assert(sizeof(GroupEntry) == 12);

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
  explicit GroupStore(Oid toast, Access access = Access::Read)
      : toast_id_(toast), access_(access) {}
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
  std::vector<GroupEntry> newest_groups(size_t limit);
  bool is_listed(StoredId group);
  std::vector<DictionaryEntry> dictionaries();

  // Only VACUUM calls these.
  std::vector<GroupEntry> groups_to_sweep();
  bool delete_group(StoredId group);  // false if only its entry was left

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
  template <class Entry>
  std::vector<Entry> list(StoredId directory, SnapshotData* snapshot, size_t limit);

  Oid toast_id_;
  Access access_;
  RelationData* toast_ = nullptr;
  RelationData** indexes_ = nullptr;
  int index_count_ = 0;
  int valid_index_ = 0;
  IndexScanDescData* scan_ = nullptr;
  TupleTableSlot* slot_ = nullptr;
  HeldChunk held_;
};

}  // namespace winnow

// VACUUM's count of the stubs that name each group, which tells the sparse groups and the empty
// ones.
#pragma once

#include <unordered_map>
#include <vector>

#include "am/table/group_store.hpp"
#include "am/table/stub.hpp"

extern "C" {
#include "storage/buf.h"
#include "utils/relcache.h"
}

namespace winnow {

// It covers the groups that were listed when the count began. A load's group is listed after its
// last stub is in, and nothing but this VACUUM moves a stub, so none can be missed.
class Census {
 public:
  // Also marks the pages that have rows to pack.
  void take(Relation table, BufferAccessStrategy strategy, std::vector<bool>& pages);

  // Whether it is a plain row that may be packed, or a stub of a sparse group.
  bool is_worth_packing(const HeapTupleData& tuple);

  void note_moved(uint32_t group_id) { --groups_.at(group_id).stubs; }
  void note_immovable(uint32_t group_id) { groups_.at(group_id).is_sparse = false; }

  // The rows that are gone from the groups that are empty, or under half full and can be repacked.
  uint32_t dead_rows() const;

  // Deletes the groups that no stub names, and returns how many. `noted_rows` stays noted in the
  // store for as long as one of the census's groups does.
  size_t sweep(Relation table, uint32_t noted_rows);

 private:
  struct Group {
    GroupEntry entry;
    uint32_t stubs = 0;
    BlockNumber first_block = 0;
    BlockNumber last_block = 0;
    bool is_sparse = false;

    void count(BlockNumber block) {
      if (stubs++ == 0) first_block = block;
      last_block = block;
    }
    bool is_under_half_full() const { return stubs * 2 < entry.rows; }
    bool is_small() const { return stubs > 0 && is_small_group(entry.rows, entry.raw_bytes); }
  };

  void find_sparse_groups(std::vector<bool>& pages);
  Group* group_of(const HeapTupleData& tuple);

  std::unordered_map<uint32_t, Group> groups_;
};

}  // namespace winnow

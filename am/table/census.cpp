#include "am/table/census.hpp"

#include <algorithm>

#include "am/storage/pause_point.hpp"
#include "am/table/group_writer.hpp"
#include "am/table/page_copy.hpp"

extern "C" {
#include "utils/rel.h"
}

namespace winnow {
namespace {

// A row with a value in the TOAST relation stays plain. Deleting that value would not be safe,
// since nobody's snapshot waits for VACUUM's transaction.
bool is_plain_candidate(const HeapTupleData& tuple) {
  return !is_stub(&tuple) && !HeapTupleHasExternal(&tuple) &&
         MAXALIGN(tuple.t_len) >= kStubBytes + (pack_every_row ? 0 : 1);
}

}  // namespace

void Census::take(Relation table, BufferAccessStrategy strategy, std::vector<bool>& pages) {
  for (const GroupEntry& entry : GroupStore(table->rd_rel->reltoastrelid).groups_to_sweep()) {
    groups_[entry.stored.id] = {entry};
  }
  pause_point("sweep: groups listed");
  pages.assign(pg_call([&] { return RelationGetNumberOfBlocks(table); }), false);
  PageCopy page;
  for (BlockNumber block = 0; block < pages.size(); ++block) {
    page.read(table, block, strategy);
    for (OffsetNumber offset = FirstOffsetNumber; offset <= page.last_offset(); ++offset) {
      const HeapTupleData tuple = page.tuple(offset);
      if (tuple.t_data == nullptr) continue;
      if (is_plain_candidate(tuple)) pages[block] = true;
      if (Group* group = group_of(tuple)) group->count(block);
    }
  }
  find_sparse_groups(pages);
}

bool Census::is_worth_packing(const HeapTupleData& tuple) {
  const Group* group = group_of(tuple);
  return group != nullptr ? group->is_sparse : is_plain_candidate(tuple);
}

uint32_t Census::dead_rows() const {
  uint64_t rows = 0;
  for (const auto& [id, group] : groups_) {
    if (group.stubs == 0 || (group.is_sparse && group.is_under_half_full())) {
      rows += group.entry.rows - group.stubs;
    }
  }
  return static_cast<uint32_t>(std::min<uint64_t>(rows, INT_MAX));
}

size_t Census::sweep(Relation table, uint32_t noted_rows) {
  GroupStore store(table->rd_rel->reltoastrelid, GroupStore::Access::Write);
  store.delete_abandoned_dictionaries();
  std::vector<StoredId> empty;
  std::optional<StoredId> kept;
  for (const auto& [id, group] : groups_) {
    if (group.stubs == 0) {
      empty.push_back(group.entry.stored);
    } else {
      kept = group.entry.stored;
    }
  }
  if (empty.empty()) return 0;

  store.note_dead_rows(noted_rows, kept.value_or(empty.back()));
  for (const StoredId group : empty) {
    store.delete_group(group);
    groups_.erase(group.id);
  }
  return empty.size();
}

// A small group counts as sparse if there is another to merge it with.
void Census::find_sparse_groups(std::vector<bool>& pages) {
  size_t small_groups = 0;
  for (const auto& [id, group] : groups_) small_groups += group.is_small() ? 1 : 0;
  for (auto& [id, group] : groups_) {
    group.is_sparse =
        (group.stubs > 0 && group.is_under_half_full()) || (group.is_small() && small_groups > 1);
    if (!group.is_sparse) continue;
    std::fill(pages.begin() + group.first_block, pages.begin() + group.last_block + 1, true);
  }
}

Census::Group* Census::group_of(const HeapTupleData& tuple) {
  if (!is_stub(&tuple)) return nullptr;
  const auto found = groups_.find(stub_of(tuple.t_data).group_id);
  return found == groups_.end() ? nullptr : &found->second;
}

}  // namespace winnow

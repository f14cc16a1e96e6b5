// VACUUM: heap's own, and then two more steps. Packing moves plain rows, and the survivors of
// sparse groups, into new groups. Sweeping deletes the groups that no stub names.
#include <algorithm>
#include <memory>
#include <optional>
#include <unordered_map>

#include "am/pg/scratch_memory.hpp"
#include "am/storage/pause_point.hpp"
#include "am/table/callbacks.hpp"
#include "am/table/group_store.hpp"
#include "am/table/group_writer.hpp"
#include "am/table/packed_row.hpp"
#include "am/table/page_copy.hpp"

extern "C" {
#include "access/heapam_xlog.h"
#include "access/visibilitymap.h"
#include "access/xloginsert.h"
#include "catalog/pg_database.h"
#include "commands/vacuum.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/bufmgr.h"
#include "storage/freespace.h"
#include "utils/fmgrprotos.h"
}

namespace winnow {
namespace {

using Page = ::Page;  // the one that PostgreSQL's macros mean

// Fewer plain rows than this wait for the next VACUUM.
constexpr uint32_t kMinPackedRows = 64;

// One autovacuum in this many reads every page, and so does one that has this share to read anyway.
constexpr int64 kCensusInterval = 8;

// A row with a value in the TOAST relation stays plain. Deleting that value would not be safe,
// since nobody's snapshot waits for VACUUM's transaction.
bool is_plain_candidate(const HeapTupleData& tuple) {
  return !is_stub(&tuple) && !HeapTupleHasExternal(&tuple) &&
         MAXALIGN(tuple.t_len) >= kStubBytes + (pack_every_row ? 0 : 1);
}

// How many stubs name each group that was listed when the count began. A load's group is listed
// after its last stub is in, and nothing but this VACUUM moves a stub, so none can be missed.
class Census {
 public:
  // Also marks the pages that have plain rows.
  void take(Relation table, BufferAccessStrategy strategy, std::vector<bool>& pages) {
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

  bool is_in_sparse_group(const HeapTupleData& tuple) {
    const Group* group = group_of(tuple);
    return group != nullptr && group->is_sparse;
  }

  void note_moved(uint32_t group_id) { --groups_.at(group_id).stubs; }

  size_t sweep(Relation table) const {
    GroupStore store(table->rd_rel->reltoastrelid, GroupStore::Access::Write);
    size_t swept = 0;
    for (const auto& [id, group] : groups_) {
      if (group.stubs > 0) continue;
      store.delete_group(group.entry.stored);
      ++swept;
    }
    return swept;
  }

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
    bool is_small() const { return stubs > 0 && is_small_group(entry.rows, entry.raw_bytes); }
  };

  // A small group counts as sparse if there is another to merge it with.
  void find_sparse_groups(std::vector<bool>& pages) {
    size_t small_groups = 0;
    for (const auto& [id, group] : groups_) small_groups += group.is_small() ? 1 : 0;
    for (auto& [id, group] : groups_) {
      group.is_sparse = (group.stubs > 0 && group.stubs * 2 < group.entry.rows) ||
                        (group.is_small() && small_groups > 1);
      if (!group.is_sparse) continue;
      std::fill(pages.begin() + group.first_block, pages.begin() + group.last_block + 1, true);
    }
  }

  Group* group_of(const HeapTupleData& tuple) {
    if (!is_stub(&tuple)) return nullptr;
    const auto found = groups_.find(stub_of(tuple.t_data).group_id);
    return found == groups_.end() ? nullptr : &found->second;
  }

  std::unordered_map<uint32_t, Group> groups_;
};

// Replay of a generic record takes no cleanup lock, and would move tuples under a standby's
// readers. So this is a prune record that prunes nothing and carries the page.
void replace_page(Relation table, Buffer buffer, Page contents) {
  START_CRIT_SECTION();
  memcpy(BufferGetPage(buffer), contents, BLCKSZ);
  MarkBufferDirty(buffer);
  if (RelationNeedsWAL(table)) {
    xl_heap_prune record;
    memset(&record, 0, sizeof record);
    WINNOW_PRUNE_TAKES_CLEANUP_LOCK(record);
    XLogBeginInsert();
    XLogRegisterData(reinterpret_cast<char*>(&record), SizeOfHeapPrune);
    XLogRegisterBuffer(0, buffer, REGBUF_STANDARD | REGBUF_FORCE_IMAGE);
    const XLogRecPtr end = XLogInsert(RM_HEAP2_ID, WINNOW_PRUNE_RECORD);
    PageSetLSN(BufferGetPage(buffer), end);
  }
  END_CRIT_SECTION();
}

// Gathers rows into a group, writes it, and only then turns the rows into its stubs.
class Packer {
 public:
  Packer(Relation table, BufferAccessStrategy strategy, Census& census)
      : table_(table),
        strategy_(strategy),
        census_(census),
        values_(RelationGetDescr(table)->natts),
        is_null_(new bool[values_.size()]) {}

  // Rows that everyone sees are the ones likely to stay.
  void add_page(BlockNumber block) {
    PageCopy page;
    page.read(table_, block, strategy_);
    if (!PageIsAllVisible(page.page())) return;
    for (OffsetNumber offset = FirstOffsetNumber; offset <= page.last_offset(); ++offset) {
      HeapTupleData tuple = page.tuple(offset);
      if (tuple.t_data == nullptr) continue;
      if (!is_plain_candidate(tuple) && !census_.is_in_sparse_group(tuple)) continue;
      add_row(block, offset, tuple);
      if (group_ && group_->rows().is_full()) write_group();
    }
  }

  size_t finish() {
    if (rows_.size() >= kMinPackedRows || (!rows_.empty() && (has_survivors_ || pack_every_row))) {
      write_group();
    }
    if (packed_ > 0) pg_call([&] { FreeSpaceMapVacuum(table_); });
    return packed_;
  }

 private:
  struct Row {
    BlockNumber block;
    OffsetNumber offset;
    TransactionId xmin;
    std::vector<char> contents;
    Stub stub;
    uint32_t old_group;  // 0 for a plain row
    bool is_replaced;
  };

  // All that follows the part of the header that transactions change.
  static std::span<const char> contents_of(const HeapTupleData& tuple) {
    return std::span(reinterpret_cast<const char*>(tuple.t_data), tuple.t_len)
        .subspan(offsetof(HeapTupleHeaderData, t_hoff));
  }

  void add_row(BlockNumber block, OffsetNumber offset, HeapTupleData& tuple) {
    const ScratchMemory scratch;
    TupleDesc columns = RelationGetDescr(table_);
    const bool is_survivor = is_stub(&tuple);
    const bool fits = pg_call([&] {
      if (is_survivor) {
        read_packed_row(PackedRow::of(table_, tuple.t_data), columns, first_columns(columns->natts),
                        values_.data(), is_null_.get(), CurrentMemoryContext);
      } else {
        heap_deform_tuple(&tuple, columns, values_.data(), is_null_.get());
      }
      return may_pack_row(columns, values_.data(), is_null_.get());
    });
    if (!fits) return;
    if (!group_) group_ = std::make_unique<GroupWriter>(table_);
    const auto contents = contents_of(tuple);
    rows_.push_back({.block = block,
                     .offset = offset,
                     .xmin = HeapTupleHeaderGetRawXmin(tuple.t_data),
                     .contents = {contents.begin(), contents.end()},
                     .stub = group_->add(columns, values_.data(), is_null_.get()),
                     .old_group = is_survivor ? stub_of(tuple.t_data).group_id : 0,
                     .is_replaced = false});
    has_survivors_ |= is_survivor;
  }

  void write_group() {
    group_->write();
    group_.reset();
    pause_point("pack: group written");
    for (size_t first = 0, end = 0; first < rows_.size(); first = end) {
      while (end < rows_.size() && rows_[end].block == rows_[first].block) ++end;
      pg_call([&] { replace_rows(std::span(rows_).subspan(first, end - first)); });
      pause_point("pack: page replaced");
    }
    for (const Row& row : rows_) {
      if (!row.is_replaced) continue;
      ++packed_;
      if (row.old_group != 0) census_.note_moved(row.old_group);
    }
    rows_.clear();
    has_survivors_ = false;
  }

  // The line pointer may have been pruned and used again since the row was read.
  static bool is_unchanged(const Row& row, const HeapTupleData& tuple) {
    return tuple.t_data != nullptr && HeapTupleHeaderGetRawXmin(tuple.t_data) == row.xmin &&
           contents_of(tuple).size() == row.contents.size() &&
           memcmp(contents_of(tuple).data(), row.contents.data(), row.contents.size()) == 0;
  }

  // The rows of a page that someone has pinned are left as they are.
  void replace_rows(std::span<Row> rows) {
    WINNOW_VACUUM_DELAY_POINT();
    const BlockNumber block = rows.front().block;
    const Buffer buffer = ReadBufferExtended(table_, MAIN_FORKNUM, block, RBM_NORMAL, strategy_);
    if (!ConditionalLockBufferForCleanup(buffer)) return ReleaseBuffer(buffer);

    PageCopy page;
    page.copy(buffer);
    for (Row& row : rows) {
      const HeapTupleData tuple = page.tuple(row.offset);
      row.is_replaced = is_unchanged(row, tuple);
      if (!row.is_replaced) continue;
      overwrite_with_stub(tuple.t_data, row.stub);
      PageGetItemId(page.page(), row.offset)->lp_len = kStubBytes;
    }
    PageRepairFragmentation(page.page());
    replace_page(table_, buffer, page.page());
    UnlockReleaseBuffer(buffer);
    RecordPageWithFreeSpace(table_, block, PageGetHeapFreeSpace(page.page()));
  }

  Relation table_;
  BufferAccessStrategy strategy_;
  Census& census_;
  std::vector<Datum> values_;
  std::unique_ptr<bool[]> is_null_;
  std::unique_ptr<GroupWriter> group_;
  std::vector<Row> rows_;
  bool has_survivors_ = false;
  size_t packed_ = 0;
};

bool is_autovacuum() { return MyBackendType == B_AUTOVAC_WORKER; }

std::optional<int64> dead_rows(Relation table) {
  const PgStat_StatTabEntry* statistics = pgstat_fetch_stat_tabentry(RelationGetRelid(table));
  if (statistics == nullptr) return std::nullopt;
  return WINNOW_DEAD_TUPLES(statistics);
}

std::vector<bool> recently_written_pages(Relation table) {
  std::vector<bool> pages(pg_call([&] { return RelationGetNumberOfBlocks(table); }));
  pg_call([&] {
    Buffer map = InvalidBuffer;
    for (BlockNumber block = 0; block < pages.size(); ++block) {
      pages[block] = !VM_ALL_VISIBLE(table, block, &map);
    }
    if (BufferIsValid(map)) ReleaseBuffer(map);
  });
  return pages;
}

// Only deletions can empty a group, and only written pages can have new rows. But heap's pass
// forgets both, so what a VACUUM then leaves undone, being cancelled or finding a page pinned, is
// found by a later census alone.
bool is_census_due(Relation table, const std::vector<bool>& written_pages) {
  const auto written = std::count(written_pages.begin(), written_pages.end(), true);
  if (!is_autovacuum() || written * kCensusInterval >= std::ssize(written_pages)) return true;
  return pg_call([&] {
    const Datum id = ObjectIdGetDatum(RelationGetRelid(table));
    const int64 runs = DatumGetInt64(DirectFunctionCall1(pg_stat_get_autovacuum_count, id));
    return dead_rows(table) != 0 || runs % kCensusInterval == 0;
  });
}

bool are_transaction_ids_running_out() {
  if (!ForceTransactionIdLimitUpdate()) return false;
  Relation databases = table_open(DatabaseRelationId, AccessShareLock);
  TableScanDesc scan = table_beginscan_catalog(databases, 0, nullptr);
  bool is_old = false;
  while (HeapTuple tuple = heap_getnext(scan, ForwardScanDirection)) {
    auto* database = reinterpret_cast<Form_pg_database>(GETSTRUCT(tuple));
    if (database_is_invalid_form(database)) continue;  // half dropped, and never vacuumed again
    is_old |=
        static_cast<int32>(ReadNextTransactionId() - database->datfrozenxid) > vacuum_failsafe_age;
  }
  table_endscan(scan);
  table_close(databases, AccessShareLock);
  return is_old;
}

void report(Relation table, const VacuumParams* parameters, size_t packed, size_t swept,
            const char* refusal) {
  pg_call([&] {
    ereport((parameters->options & VACOPT_VERBOSE) != 0 ? INFO : DEBUG2,
            errmsg("table \"%s\": packed %zu rows, deleted %zu column groups",
                   RelationGetRelationName(table), packed, swept),
            refusal != nullptr ? errdetail_internal("%s", refusal) : 0);
  });
}

void pack_and_sweep(Relation table, const VacuumParams* parameters, BufferAccessStrategy strategy,
                    std::vector<bool>& pages, bool takes_census) {
  // Packing takes a transaction id, and a VACUUM that is to win some back has no time for a census.
  if (pg_call(are_transaction_ids_running_out)) {
    return report(table, parameters, 0, 0, "A database is older than vacuum_failsafe_age.");
  }
  Census census;
  if (takes_census) census.take(table, strategy, pages);
  Packer packer(table, strategy, census);
  const bool packs = pg_call([&] { return may_pack_table(table); });
  if (packs) {
    pages.resize(pg_call([&] { return RelationGetNumberOfBlocks(table); }), true);
    for (BlockNumber block = 0; block < pages.size(); ++block) {
      if (pages[block]) packer.add_page(block);
    }
  }
  const size_t packed = packer.finish();
  const size_t swept = census.sweep(table);
  report(table, parameters, packed, swept,
         packs ? nullptr : "The table is published, or its TOAST relation has a second index.");
}

// Returns how many dead rows it took out of the table's statistics.
int vacuum_heap(Relation table, VacuumParams* parameters, BufferAccessStrategy strategy) {
  const int64 before = dead_rows(table).value_or(0);
  heap_routine().relation_vacuum(table, parameters, strategy);
  pgstat_clear_snapshot();
  return static_cast<int>(std::clamp<int64>(before - dead_rows(table).value_or(0), 0, INT_MAX));
}

// The removed rows count as dead until their groups are swept, so that autovacuum comes back if
// this run stops short. The count is the backend's own until its transaction ends, in either way.
void vacuum_and_pack(Relation table, VacuumParams* parameters, BufferAccessStrategy strategy) {
  std::vector<bool> pages = recently_written_pages(table);
  const bool takes_census = is_census_due(table, pages);
  const int removed = pg_call([&] { return vacuum_heap(table, parameters, strategy); });
  if (!OidIsValid(table->rd_rel->reltoastrelid)) return;

  pg_call([&] { pgstat_update_heap_dead_tuples(table, -removed); });
  // A run that prevents wraparound gives way to nobody, so it does no more than it must.
  if (parameters->is_wraparound) return;
  pack_and_sweep(table, parameters, strategy, pages, takes_census);
  pg_call([&] { pgstat_update_heap_dead_tuples(table, removed); });
}

}  // namespace

void vacuum_table(Relation table, VacuumParams* parameters, BufferAccessStrategy strategy) {
  pg_entry([&] { vacuum_and_pack(table, parameters, strategy); });
}

}  // namespace winnow

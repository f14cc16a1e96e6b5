#include "am/table/packing.hpp"

#include <memory>

#include "am/pg/scratch_memory.hpp"
#include "am/storage/pause_point.hpp"
#include "am/table/group_writer.hpp"
#include "am/table/packed_row.hpp"
#include "am/table/page_copy.hpp"

extern "C" {
#include "access/heapam_xlog.h"
#include "access/xact.h"
#include "access/xloginsert.h"
#include "miscadmin.h"
#include "storage/freespace.h"
#include "utils/resowner.h"
}

namespace winnow {
namespace {

using Page = ::Page;  // the one that PostgreSQL's macros mean

// Fewer plain rows than this wait for the next VACUUM.
constexpr uint32_t kMinPackedRows = 64;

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

// Runs `work`, which is C++, in a subtransaction. False if that was rolled back for want of disk
// space. This is PostgreSQL C, and raises any other error.
template <class Work>
bool run_unless_disk_fills(Work work) {
  MemoryContext memory = CurrentMemoryContext;
  ResourceOwner owner = CurrentResourceOwner;
  ErrorData* volatile error = nullptr;
  BeginInternalSubTransaction(nullptr);
  MemoryContextSwitchTo(memory);
  PG_TRY();
  {
    pg_entry(work);
    ReleaseCurrentSubTransaction();
  }
  PG_CATCH();
  {
    MemoryContextSwitchTo(memory);
    error = CopyErrorData();
    FlushErrorState();
    RollbackAndReleaseCurrentSubTransaction();
  }
  PG_END_TRY();
  MemoryContextSwitchTo(memory);
  CurrentResourceOwner = owner;
  if (error == nullptr) return true;
  if (error->sqlerrcode != ERRCODE_DISK_FULL && error->saved_errno != EDQUOT) ReThrowError(error);
  return false;
}

// Line pointers that wait for an index's VACUUM keep a page from being all-visible, perhaps for
// good, and that must not keep a sparse group alive. Heap's pass has just set the hint bits.
bool is_live_stub(const HeapTupleData& tuple) {
  const uint16 bits = tuple.t_data->t_infomask;
  return is_stub(&tuple) && HeapTupleHeaderXminCommitted(tuple.t_data) &&
         ((bits & HEAP_XMAX_INVALID) != 0 || HEAP_XMAX_IS_LOCKED_ONLY(bits));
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

  // Plain rows that everyone sees are the ones likely to stay.
  void add_page(BlockNumber block) {
    PageCopy page;
    page.read(table_, block, strategy_);
    for (OffsetNumber offset = FirstOffsetNumber; offset <= page.last_offset(); ++offset) {
      HeapTupleData tuple = page.tuple(offset);
      if (tuple.t_data == nullptr || !census_.is_worth_packing(tuple)) continue;
      if (!PageIsAllVisible(page.page()) && !is_live_stub(tuple)) continue;
      add_row(block, offset, tuple);
      if (group_ && group_->rows().is_full()) write_group();
    }
  }

  void finish() {
    if (rows_.size() >= kMinPackedRows || (!rows_.empty() && (has_survivors_ || pack_every_row))) {
      write_group();
    }
    if (packed_ > 0) pg_call([&] { FreeSpaceMapVacuum(table_); });
  }

  // A group is let go as soon as it is written, so no stub names one that is still here.
  void give_up() {
    if (group_) group_->delete_written_part();
  }

  size_t packed() const { return packed_; }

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
      if (!is_survivor) {
        heap_deform_tuple(&tuple, columns, values_.data(), is_null_.get());
        return may_pack_row(columns, values_.data(), is_null_.get());
      }
      read_packed_row(PackedRow::of(table_, tuple.t_data), columns, first_columns(columns->natts),
                      values_.data(), is_null_.get(), CurrentMemoryContext);
      return fits_group(columns, values_.data(), is_null_.get());
    });
    if (!fits && is_survivor) census_.note_immovable(stub_of(tuple.t_data).group_id);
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

}  // namespace

Packed pack_pages(Relation table, BufferAccessStrategy strategy, const std::vector<bool>& pages,
                  Census& census) {
  Packer packer(table, strategy, census);
  const bool had_room = pg_call([&] {
    return run_unless_disk_fills([&] {
      for (BlockNumber block = 0; block < pages.size(); ++block) {
        if (pages[block]) packer.add_page(block);
      }
      packer.finish();
    });
  });
  if (!had_room) packer.give_up();
  return {packer.packed(), !had_room};
}

}  // namespace winnow

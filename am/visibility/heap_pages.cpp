#include "am/visibility/heap_pages.hpp"

#include "am/pg/versions.hpp"

extern "C" {
#include "access/heapam.h"
#include "access/htup_details.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "storage/buf_internals.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
}

namespace winnow {
namespace {

static_assert(offsetof(BufferTag, forkNum) == 12 && offsetof(BufferTag, blockNum) == 16);

bool is_finished(TransactionId xid, Snapshot snapshot) {
  return !TransactionIdIsNormal(xid) || NormalTransactionIdPrecedes(xid, snapshot->xmin) ||
         !(XidInMVCCSnapshot(xid, snapshot) || TransactionIdIsCurrentTransactionId(xid));
}

// Whether all who wrote or removed a version in the HOT chain at `offset` have finished. If the
// chain is broken it looks at a stranger too, which can only make the answer no.
bool chain_is_final(char* page, OffsetNumber offset, Snapshot snapshot) {
  for (int steps = 0; steps <= MaxHeapTuplesPerPage; ++steps) {
    if (offset < FirstOffsetNumber || offset > PageGetMaxOffsetNumber(page)) return true;
    ItemId item = PageGetItemId(page, offset);
    if (ItemIdIsRedirected(item)) {
      offset = ItemIdGetRedirect(item);
      continue;
    }
    if (!ItemIdIsNormal(item)) return true;
    auto* row = reinterpret_cast<HeapTupleHeader>(PageGetItem(page, item));
    if (!is_finished(HeapTupleHeaderGetXmin(row), snapshot)) return false;
    if ((row->t_infomask & HEAP_XMAX_INVALID) != 0 || HEAP_XMAX_IS_LOCKED_ONLY(row->t_infomask)) {
      return true;
    }
    if (!is_finished(HeapTupleHeaderGetUpdateXid(row), snapshot)) return false;
    if (!HeapTupleHeaderIsHotUpdated(row)) return true;
    offset = ItemPointerGetOffsetNumber(&row->t_ctid);
  }
  return false;
}

}  // namespace

HeapPages::HeapPages(Relation table, Snapshot snapshot)
    : table_(table), snapshot_(snapshot), logged_(RelationNeedsWAL(table)) {
  const auto [tablespace, file] = WINNOW_RELATION_FILE(table);
  fork_ = {tablespace, MyDatabaseId, file, MAIN_FORKNUM};
}

// It prunes the page if that is due, as an index scan would. The LSN is read last, because setting
// a hint bit may move it.
PageStamp HeapPages::check_rows(BlockNumber block, std::span<const OffsetNumber> offsets,
                                RowVisibility* rows) const {
  return pg_call([&] {
    CHECK_FOR_INTERRUPTS();
    const Buffer buffer = ReadBuffer(table_, block);
    heap_page_prune_opt(table_, buffer);
    LockBuffer(buffer, BUFFER_LOCK_SHARE);
    for (const OffsetNumber offset : offsets) {
      ItemPointerData pointer;
      ItemPointerSet(&pointer, block, offset);
      HeapTupleData row;
      *rows++ = {heap_hot_search_buffer(&pointer, table_, buffer, snapshot_, &row, nullptr, true),
                 chain_is_final(BufferGetPage(buffer), offset, snapshot_)};
    }
    const PageStamp stamp{block, buffer, BufferGetLSNAtomic(buffer)};
    UnlockReleaseBuffer(buffer);
    return stamp;
  });
}

// The header's lock keeps the buffer from passing to another page. A writer may be at work on it,
// but cannot have committed before the snapshot. A page that is about to be evicted is reported as
// changed, so that reading it keeps it in memory.
bool HeapPages::is_unchanged(const PageStamp& stamp) const {
  if (stamp.buffer <= InvalidBuffer) return false;
  BufferDesc* const header = GetBufferDescriptor(stamp.buffer - 1);
  const uint32 state = LockBufHdr(header);
  const bool unchanged = (state & BM_VALID) != 0 && BUF_STATE_GET_USAGECOUNT(state) != 0 &&
                         header->tag.blockNum == stamp.block &&
                         memcmp(&header->tag, fork_.data(), sizeof fork_) == 0 &&
                         PageGetLSN(BufferGetPage(stamp.buffer)) == stamp.lsn;
  UnlockBufHdr(header, state);
  return unchanged;
}

void HeapPages::prefetch(const PageStamp& stamp) {
  if (stamp.buffer <= InvalidBuffer) return;
  __builtin_prefetch(GetBufferDescriptor(stamp.buffer - 1), 1);
  __builtin_prefetch(BufferGetBlock(stamp.buffer));
}

}  // namespace winnow

// A deletion would put VACUUM's transaction id on the rows. Snapshots leave that id out, so other
// backends would take it for aborted, and a row so hinted can never be frozen once it commits.
// Instead the rows are made to look as if their insert had aborted, and the pages are logged whole.
// Nothing moves on a page, so those who have it pinned are not disturbed. The TOAST relation's own
// VACUUM then frees the space.
#include "am/table/chunk_removal.hpp"

#include "am/pg/versions.hpp"
#include "am/table/heap_records.hpp"

extern "C" {
#include "commands/vacuum.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "utils/rel.h"
}

namespace winnow {
namespace {

using Chunks = std::span<const ItemPointerData>;

BlockNumber block_of(const ItemPointerData& chunk) {
  return BlockIdGetBlockNumber(&chunk.ip_blkid);
}

// Clearing the later pages' bits with the first saves logging the map for each.
void clear_and_log_map(Relation toast, Buffer map, Chunks chunks) {
  for (const ItemPointerData& chunk : chunks) {
    if (!visibilitymap_pin_ok(block_of(chunk), map)) continue;
    visibilitymap_clear(toast, block_of(chunk), map, VISIBILITYMAP_VALID_BITS);
  }
  if (RelationNeedsWAL(toast)) log_map_page(map);
}

HeapTupleHeader header_at(Page page, OffsetNumber offset) {
  return reinterpret_cast<HeapTupleHeader>(PageGetItem(page, PageGetItemId(page, offset)));
}

void mark_aborted(HeapTupleHeader header) {
  header->t_infomask &= ~HEAP_XACT_MASK;
  header->t_infomask |= HEAP_XMIN_INVALID | HEAP_XMAX_INVALID;
  HeapTupleHeaderSetXmin(header, InvalidTransactionId);
}

}  // namespace

void remove_chunks(Relation toast, Chunks chunks) {
  Buffer map = InvalidBuffer;
  BlockNumber logged_map = InvalidBlockNumber;
  while (!chunks.empty()) {
    WINNOW_VACUUM_DELAY_POINT();
    const BlockNumber block = block_of(chunks.front());
    const Buffer buffer = ReadBuffer(toast, block);
    lock_page_and_pin_map(toast, buffer, &map);

    size_t removed = 0;
    START_CRIT_SECTION();
    // A crash may have kept a cleared bit and lost its record, and then a standby's is still set.
    if (PageIsAllVisible(BufferGetPage(buffer)) &&
        (visibilitymap_clear(toast, block, map, VISIBILITYMAP_VALID_BITS) ||
         logged_map != BufferGetBlockNumber(map))) {
      clear_and_log_map(toast, map, chunks);
      logged_map = BufferGetBlockNumber(map);
    }
    PageClearAllVisible(BufferGetPage(buffer));
    for (; removed < chunks.size() && block_of(chunks[removed]) == block; ++removed) {
      mark_aborted(header_at(BufferGetPage(buffer), chunks[removed].ip_posid));
    }
    MarkBufferDirty(buffer);
    if (RelationNeedsWAL(toast)) log_newpage_buffer(buffer, true);
    END_CRIT_SECTION();

    UnlockReleaseBuffer(buffer);
    chunks = chunks.subspan(removed);
    // This subtracts from the dead rows. Unlike a deletion's count, it outlives an abort.
    pgstat_update_heap_dead_tuples(toast, -static_cast<int>(removed));
  }
  if (BufferIsValid(map)) ReleaseBuffer(map);
}

void write_note(Relation toast, const ItemPointerData& chunk, uint32_t note) {
  const Buffer buffer = ReadBuffer(toast, block_of(chunk));
  LockBuffer(buffer, BUFFER_LOCK_EXCLUSIVE);
  START_CRIT_SECTION();
  HeapTupleHeaderSetCmin(header_at(BufferGetPage(buffer), chunk.ip_posid), note);
  MarkBufferDirty(buffer);
  if (RelationNeedsWAL(toast)) log_newpage_buffer(buffer, true);
  END_CRIT_SECTION();
  UnlockReleaseBuffer(buffer);
}

}  // namespace winnow

// heap_delete() and heap_update() log the old key from the tuple on the page, and decoding cannot
// be made to ignore their records. So heap_lock_tuple() does the waiting and settles every
// conflict, and the lock is then turned into the change, in the record that heap would have
// written.
#include "am/table/logged_change.hpp"

#include "am/table/heap_records.hpp"
#include "am/table/stub.hpp"

extern "C" {
#include "access/heapam.h"
#include "access/heaptoast.h"
#include "access/hio.h"
#include "access/multixact.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/predicate.h"
}

namespace winnow {
namespace {

using Page = ::Page;  // the one that PostgreSQL's macros mean

struct LockedRow {
  HeapTupleData tuple;
  Buffer buffer;  // pinned, whatever the result
  TM_Result result;
};

// Once it is TM_Ok, others can at most add a FOR KEY SHARE lock, and only if `mode` allows that.
LockedRow lock_row(const LoggedChange& change, LockTupleMode mode) {
  LockedRow row{};
  row.tuple.t_self = *change.tid;
  row.result = heap_lock_tuple(change.table, &row.tuple, change.command, mode,
                               change.wait ? LockWaitBlock : LockWaitSkip, false, &row.buffer,
                               change.failure);
  if (row.result == TM_Invisible) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("attempted to change invisible tuple"));
  }
  if (row.result == TM_WouldBlock) row.result = TM_BeingModified;
  if (row.result != TM_Ok || change.crosscheck == InvalidSnapshot) return row;

  LockBuffer(row.buffer, BUFFER_LOCK_SHARE);
  if (!HeapTupleSatisfiesVisibility(&row.tuple, change.crosscheck, row.buffer)) {
    row.result = TM_Updated;
    change.failure->ctid = *change.tid;
    change.failure->xmax = InvalidTransactionId;
    change.failure->cmax = InvalidCommandId;
  }
  LockBuffer(row.buffer, BUFFER_LOCK_UNLOCK);
  return row;
}

bool locks_key(MultiXactId multi) {
  MultiXactMember* members = nullptr;
  const int count = GetMultiXactIdMembers(multi, &members, false, false);
  bool found = false;
  for (int i = 0; i < count; ++i) {
    found |=
        members[i].status == MultiXactStatusForUpdate || members[i].status == MultiXactStatusUpdate;
  }
  if (count > 0) pfree(members);
  return found;
}

// What the old version's header is to say. It is worked out under the buffer's exclusive lock, but
// outside the critical section.
class Ending {
 public:
  // The locks of others, and of this transaction's other levels, must outlive an abort of this one.
  Ending(const LoggedChange& change, HeapTupleHeader header, LockTupleMode mode)
      : header_(header), xmax_(GetCurrentTransactionId()), cmax_(change.command) {
    CheckForSerializableConflictIn(change.table, change.tid, ItemPointerGetBlockNumber(change.tid));
    HeapTupleHeaderAdjustCmax(header, &cmax_, &is_combo_);

    const TransactionId locker = HeapTupleHeaderGetRawXmax(header);
    const bool was_multi = (header->t_infomask & HEAP_XMAX_IS_MULTI) != 0;
    locks_key_ = (header->t_infomask2 & HEAP_KEYS_UPDATED) != 0;
    is_multi_ = was_multi || locker != xmax_;
    if (!is_multi_) return;

    MultiXactIdSetOldestMember();
    const MultiXactStatus held =
        locks_key_ ? MultiXactStatusForUpdate : MultiXactStatusForNoKeyUpdate;
    const MultiXactStatus status =
        mode == LockTupleExclusive ? MultiXactStatusUpdate : MultiXactStatusNoKeyUpdate;
    xmax_ = was_multi ? MultiXactIdExpand(locker, xmax_, status)
                      : MultiXactIdCreate(locker, held, xmax_, status);
    locks_key_ = locks_key(xmax_);
  }

  void apply(Page page, const ItemPointerData& successor) const {
    PageSetPrunable(page, GetCurrentTransactionId());
    header_->t_infomask &= ~HEAP_XMAX_BITS;
    header_->t_infomask2 &= ~(HEAP_KEYS_UPDATED | HEAP_HOT_UPDATED);
    if (is_multi_) header_->t_infomask |= HEAP_XMAX_IS_MULTI | HEAP_XMAX_EXCL_LOCK;
    if (locks_key_) header_->t_infomask2 |= HEAP_KEYS_UPDATED;
    HeapTupleHeaderSetXmax(header_, xmax_);
    HeapTupleHeaderSetCmax(header_, cmax_, is_combo_);
    header_->t_ctid = successor;
  }

  TransactionId xmax() const { return xmax_; }
  uint8 logged_bits() const {
    return (is_multi_ ? XLHL_XMAX_IS_MULTI | XLHL_XMAX_EXCL_LOCK : 0) |
           (locks_key_ ? XLHL_KEYS_UPDATED : 0);
  }
  CommandId own_cmin() const {
    return is_combo_ ? HeapTupleHeaderGetCmin(header_) : InvalidCommandId;
  }

 private:
  HeapTupleHeader header_;
  TransactionId xmax_;
  CommandId cmax_;
  bool is_combo_;
  bool is_multi_;
  bool locks_key_;
};

// The new version inherits the old one's lockers. A lock that was taken only for this update, and
// is the only one, is left behind.
void begin_version(HeapTupleHeader header, CommandId command, const HeapTupleHeaderData* old,
                   bool was_locked) {
  header->t_infomask = (header->t_infomask & ~HEAP_XACT_MASK) | HEAP_UPDATED;
  header->t_infomask2 &= ~HEAP2_XACT_MASK;
  HeapTupleHeaderSetXmin(header, GetCurrentTransactionId());
  HeapTupleHeaderSetCmin(header, command);
  HeapTupleHeaderSetXmax(header, HeapTupleHeaderGetRawXmax(old));
  if ((old->t_infomask & HEAP_XMAX_IS_MULTI) != 0) {
    header->t_infomask |= old->t_infomask & HEAP_XMAX_BITS;
    header->t_infomask2 |= old->t_infomask2 & HEAP_KEYS_UPDATED;
  } else if (was_locked) {
    header->t_infomask |= HEAP_XMAX_KEYSHR_LOCK | HEAP_XMAX_LOCK_ONLY;
  } else {
    header->t_infomask |= HEAP_XMAX_INVALID;
    HeapTupleHeaderSetXmax(header, InvalidTransactionId);
  }
}

// Returns whether the page was all-visible. The map is logged apart, because not every minor
// version's heap records can name it, and an incremental backup must learn that it changed.
bool clear_all_visible(Relation table, Buffer buffer, Buffer map) {
  if (!PageIsAllVisible(BufferGetPage(buffer))) return false;
  PageClearAllVisible(BufferGetPage(buffer));
  visibilitymap_clear(table, BufferGetBlockNumber(buffer), map, VISIBILITYMAP_VALID_BITS);
  log_map_page(map);
  return true;
}

// For a table that has the option user_catalog_table.
void log_command_ids(Relation table, const ItemPointerData& tid, CommandId cmin, CommandId cmax) {
  if (!RelationIsUsedAsCatalogTable(table)) return;
  xl_heap_new_cid record{GetTopTransactionId(),          cmin, cmax, InvalidCommandId,
                         WINNOW_RELATION_LOCATOR(table), tid};
  XLogBeginInsert();
  XLogRegisterData(reinterpret_cast<char*>(&record), SizeOfHeapNewCid);
  XLogInsert(RM_HEAP2_ID, XLOG_HEAP2_NEW_CID);
}

// Ends a record whose own data and buffers are registered.
XLogRecPtr log_with_old_key(uint8 kind, HeapTuple old_key) {
  LoggedTuple key(old_key);
  key.register_as_data();
  XLogSetRecordFlags(XLOG_INCLUDE_ORIGIN);
  return XLogInsert(RM_HEAP_ID, kind);
}

bool has_full_identity(Relation table) {
  return table->rd_rel->relreplident == REPLICA_IDENTITY_FULL;
}

void write_delete(const LoggedChange& change, const LockedRow& row, Buffer map,
                  bool moves_partition) {
  const Ending ending(change, row.tuple.t_data, LockTupleExclusive);
  xl_heap_delete record{ending.xmax(), ItemPointerGetOffsetNumber(change.tid), ending.logged_bits(),
                        0};
  record.flags =
      has_full_identity(change.table) ? XLH_DELETE_CONTAINS_OLD_TUPLE : XLH_DELETE_CONTAINS_OLD_KEY;
  ItemPointerData successor = *change.tid;
  if (moves_partition) {
    ItemPointerSetMovedPartitions(&successor);
    record.flags |= XLH_DELETE_IS_PARTITION_MOVE;
  }

  START_CRIT_SECTION();
  if (clear_all_visible(change.table, row.buffer, map)) {
    record.flags |= XLH_DELETE_ALL_VISIBLE_CLEARED;
  }
  ending.apply(BufferGetPage(row.buffer), successor);
  MarkBufferDirty(row.buffer);
  log_command_ids(change.table, *change.tid, ending.own_cmin(), change.command);
  XLogBeginInsert();
  XLogRegisterData(reinterpret_cast<char*>(&record), SizeOfHeapDelete);
  XLogRegisterBuffer(0, row.buffer, REGBUF_STANDARD);
  const XLogRecPtr end = log_with_old_key(XLOG_HEAP_DELETE, change.old_key);
  PageSetLSN(BufferGetPage(row.buffer), end);
  END_CRIT_SECTION();
}

struct NewVersion {
  HeapTuple tuple;
  Buffer buffer;
  Buffer map;
};

// Locks the old version's page and one that has room for the new, which is the same if it can be.
void lock_pages(Relation table, Buffer old_buffer, Buffer* old_map, NewVersion* version) {
  const Size bytes = MAXALIGN(version->tuple->t_len);
  version->buffer = old_buffer;
  lock_page_and_pin_map(table, old_buffer, old_map);
  if (bytes <= PageGetHeapFreeSpace(BufferGetPage(old_buffer))) return;
  LockBuffer(old_buffer, BUFFER_LOCK_UNLOCK);
  version->buffer = WINNOW_BUFFER_FOR_TUPLE(table, bytes, old_buffer, &version->map, old_map);
}

void write_update(const LoggedChange& change, const LockedRow& row, Buffer map,
                  const NewVersion& version, LockTupleMode mode) {
  Relation table = change.table;
  const Ending ending(change, row.tuple.t_data, mode);
  xl_heap_update record{.old_xmax = ending.xmax(),
                        .old_offnum = ItemPointerGetOffsetNumber(change.tid),
                        .old_infobits_set = ending.logged_bits(),
                        .flags = XLH_UPDATE_CONTAINS_NEW_TUPLE,
                        .new_xmax = HeapTupleHeaderGetRawXmax(version.tuple->t_data)};
  record.flags |=
      has_full_identity(table) ? XLH_UPDATE_CONTAINS_OLD_TUPLE : XLH_UPDATE_CONTAINS_OLD_KEY;
  // Such a page may not have reached the disk, so replay starts it anew.
  const bool is_new_page = PageGetMaxOffsetNumber(BufferGetPage(version.buffer)) == 0;
  const bool is_hot = HeapTupleIsHeapOnly(version.tuple);
  LoggedTuple logged(version.tuple);

  START_CRIT_SECTION();
  if (clear_all_visible(table, row.buffer, map)) record.flags |= XLH_UPDATE_OLD_ALL_VISIBLE_CLEARED;
  if (clear_all_visible(table, version.buffer, version.map)) {
    record.flags |= XLH_UPDATE_NEW_ALL_VISIBLE_CLEARED;
  }
  RelationPutHeapTuple(table, version.buffer, version.tuple, false);
  record.new_offnum = ItemPointerGetOffsetNumber(&version.tuple->t_self);
  ending.apply(BufferGetPage(row.buffer), version.tuple->t_self);
  if (is_hot) HeapTupleHeaderSetHotUpdated(row.tuple.t_data);
  MarkBufferDirty(version.buffer);
  MarkBufferDirty(row.buffer);
  log_command_ids(table, *change.tid, ending.own_cmin(), change.command);
  log_command_ids(table, version.tuple->t_self, change.command, InvalidCommandId);

  XLogBeginInsert();
  XLogRegisterData(reinterpret_cast<char*>(&record), SizeOfHeapUpdate);
  XLogRegisterBuffer(0, version.buffer,
                     REGBUF_STANDARD | REGBUF_KEEP_DATA | (is_new_page ? REGBUF_WILL_INIT : 0));
  if (row.buffer != version.buffer) XLogRegisterBuffer(1, row.buffer, REGBUF_STANDARD);
  logged.register_with_first_block();
  const uint8 kind = is_hot ? XLOG_HEAP_HOT_UPDATE : XLOG_HEAP_UPDATE;
  const XLogRecPtr end =
      log_with_old_key(kind | (is_new_page ? XLOG_HEAP_INIT_PAGE : 0), change.old_key);
  PageSetLSN(BufferGetPage(version.buffer), end);
  PageSetLSN(BufferGetPage(row.buffer), end);
  END_CRIT_SECTION();
}

void release_map(Buffer map) {
  if (BufferIsValid(map)) ReleaseBuffer(map);
}

// Only this backend can make the answer true, so the page need not be locked.
bool is_locked_by_this_transaction(const LoggedChange& change) {
  HeapTupleData tuple{.t_self = *change.tid};
  Buffer buffer = InvalidBuffer;
  if (!heap_fetch(change.table, SnapshotAny, &tuple, &buffer, false)) return false;
  const bool is_locked =
      TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetRawXmax(tuple.t_data));
  ReleaseBuffer(buffer);
  return is_locked;
}

}  // namespace

TM_Result delete_with_old_key(const LoggedChange& change, bool moves_partition) {
  GetCurrentTransactionId();  // cannot be assigned under a buffer lock
  const LockedRow row = lock_row(change, LockTupleExclusive);
  if (row.result == TM_Ok) {
    Buffer map = InvalidBuffer;
    lock_page_and_pin_map(change.table, row.buffer, &map);
    write_delete(change, row, map, moves_partition);
    LockBuffer(row.buffer, BUFFER_LOCK_UNLOCK);
    release_map(map);
    pgstat_count_heap_delete(change.table);
  }
  ReleaseBuffer(row.buffer);
  return row.result;
}

TM_Result update_with_old_key(const LoggedChange& change, HeapTuple row, LockTupleMode mode,
                              bool may_be_hot) {
  Relation table = change.table;
  GetCurrentTransactionId();  // cannot be assigned under a buffer lock
  const bool was_locked = is_locked_by_this_transaction(change);
  const LockedRow old_row = lock_row(change, mode);
  if (old_row.result == TM_Ok) {
    NewVersion version{row, InvalidBuffer, InvalidBuffer};
    if (HeapTupleHasExternal(row) || row->t_len > TOAST_TUPLE_THRESHOLD) {
      version.tuple = heap_toast_insert_or_update(table, row, nullptr, 0);
    }
    Buffer map = InvalidBuffer;
    lock_pages(table, old_row.buffer, &map, &version);
    const bool has_moved = version.buffer != old_row.buffer;
    begin_version(version.tuple->t_data, change.command, old_row.tuple.t_data, was_locked);
    if (may_be_hot && !has_moved) HeapTupleSetHeapOnly(version.tuple);
    write_update(change, old_row, map, version, mode);

    if (has_moved) UnlockReleaseBuffer(version.buffer);
    LockBuffer(old_row.buffer, BUFFER_LOCK_UNLOCK);
    release_map(version.map);
    release_map(map);
    WINNOW_COUNT_UPDATE(table, HeapTupleIsHeapOnly(version.tuple), has_moved);
    version.tuple->t_tableOid = RelationGetRelid(table);
    copy_row_version(version.tuple, row);
  }
  ReleaseBuffer(old_row.buffer);
  return old_row.result;
}

}  // namespace winnow

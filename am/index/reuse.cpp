#include "am/index/reuse.hpp"

#include <algorithm>

#include "am/pg/versions.hpp"
#include "am/storage/pause_point.hpp"

extern "C" {
#include "access/table.h"
#include "access/transam.h"
#include "storage/lmgr.h"
#include "storage/proc.h"
#include "storage/procarray.h"
#include "utils/rel.h"
}

namespace winnow {
namespace {

constexpr auto kReadersLock = static_cast<BlockNumber>(LockName::Readers);

// `xid` is not ahead of the next one, nor an epoch behind it.
uint64_t widen(TransactionId xid) {
  const FullTransactionId next = ReadNextFullTransactionId();
  return next.value - static_cast<uint32>(XidFromFullTransactionId(next) - xid);
}

// Whether nobody on this server, this backend included, has the index open for reading.
bool has_no_readers(Relation index) {
  const PinnedBlock metapage(index, kMetapageBlock);
  const bool unpinned = pg_call([&] {
    if (!ConditionalLockBufferForCleanup(metapage.buffer())) return false;
    LockBuffer(metapage.buffer(), BUFFER_LOCK_UNLOCK);
    LOCKTAG tag;
    SET_LOCKTAG_PAGE(tag, index->rd_lockInfo.lockRelId.dbId, index->rd_lockInfo.lockRelId.relId,
                     kReadersLock);
    return !WINNOW_HOLDS_LOCK(&tag, ShareLock);
  });
  // A reader takes the lock before it drops the pin, so this order cannot miss it.
  return unpinned && MaintenanceLock<LockName::Readers>(index, NoWait{}).held();
}

// The oldest xmin that hot_standby_feedback has reported, through a slot or a WAL sender.
uint64_t standby_horizon() {
  TransactionId slots = InvalidTransactionId;
  ProcArrayGetReplicationSlotXmin(&slots, nullptr);
  uint64_t horizon = TransactionIdIsNormal(slots) ? widen(slots) : UINT64_MAX;
  for (uint32 i = 0; i < ProcGlobal->allProcCount; ++i) {
    const volatile PGPROC& process = ProcGlobal->allProcs[i];
    const TransactionId xmin = process.xmin;
    if ((process.statusFlags & PROC_AFFECTS_ALL_HORIZONS) == 0 || !TransactionIdIsNormal(xmin)) {
      continue;
    }
    // A WAL sender that has exited leaves its flag and its xmin in the entry.
    if (BackendPidGetProc(process.pid) == &process) horizon = std::min(horizon, widen(xmin));
  }
  return horizon;
}

// The oldest xmin of anyone who may read the index, standbys included.
uint64_t snapshot_horizon(Relation index) {
  // The merge worker holds no lock on the table, and must not wait for one.
  if (!ConditionalLockRelationOid(index->rd_index->indrelid, AccessShareLock)) return 0;
  Relation table = table_open(index->rd_index->indrelid, NoLock);
  // The horizon of a table that only this backend sees does not count its own snapshots.
  const uint64_t horizon =
      RELATION_IS_LOCAL(table) ? 0 : widen(GetOldestNonRemovableTransactionId(table));
  table_close(table, AccessShareLock);
  return horizon;
}

// Blocks retired at an earlier transaction id than this are out of every reader's reach.
uint64_t reuse_horizon(Relation index) {
  if (!has_no_readers(index)) return pg_call([&] { return snapshot_horizon(index); });
  return RelationNeedsWAL(index) ? pg_call([] { return standby_horizon(); }) : UINT64_MAX;
}

}  // namespace

void ReaderGuard::hold_until_transaction_ends() {
  if (!metapage_) return;
  pg_call([&] { LockPage(index_, kReadersLock, ShareLock); });
  metapage_ = PinnedBlock();
}

uint64_t free_retired_blocks(const SealLock& lock) {
  SegmentList list = read_segment_list(lock.index());
  if (list.retired.empty()) return 0;
  const uint64_t horizon = reuse_horizon(lock.index());
  std::vector<Extent> freed;
  std::erase_if(list.retired, [&](const RetiredBlocks& blocks) {
    if (blocks.xid >= horizon) return false;
    freed.insert(freed.end(), blocks.extents.begin(), blocks.extents.end());
    return true;
  });
  if (!freed.empty()) {
    publish(lock, list);
    pause_point("reuse: unlisted");
    free_blocks(lock.index(), freed);
  }
  return list.retired_block_count();
}

bool standby_is_behind(Relation index) {
  const uint64_t published = read_metapage(index).published_xid;
  return RelationNeedsWAL(index) && pg_call([] { return standby_horizon(); }) <= published;
}

SpaceAudit audit_space(const MergeLock& lock, Leaks leaks) {
  Relation index = lock.index();
  pause_point("leaks: searching");
  const SealLock seal_lock(index);
  const LockedMetapage meta(index, LockedBlock::Mode::Read);
  const FileAddress& address = meta->segment_list;
  std::vector<Extent> in_use = SegmentList::read(index, meta).all_extents();
  in_use.insert(in_use.end(), address.extents.begin(),
                address.extents.begin() + address.extent_count);
  for (uint32_t i = 0; i < meta->pending.block_count; ++i) {
    in_use.push_back({meta->pending.blocks[i], 1});
  }
  return audit_space_map(index, std::move(in_use), leaks);
}

}  // namespace winnow

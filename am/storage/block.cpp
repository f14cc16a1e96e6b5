#include "am/storage/block.hpp"

#include "am/pg/recoverable_error.hpp"

extern "C" {
#include "access/xloginsert.h"
#include "miscadmin.h"
#include "port/pg_crc32c.h"
#include "storage/lmgr.h"
#include "storage/smgr.h"
#include "utils/rel.h"
}

namespace winnow {

void BlockImage::initialize(Owner owner) {
  PageInit(reinterpret_cast<char*>(bytes_), BLCKSZ, 0);
  memcpy(bytes_ + kOwnerOffset, &owner, sizeof owner);
  set_payload_size(0);
}

void BlockImage::set_payload_size(size_t size) {
  header()->pd_lower = static_cast<LocationIndex>(kPayloadOffset + size);
}

PinnedBlock::PinnedBlock(Relation relation, BlockNumber block)
    : buffer_(pg_call([&] { return ReadBuffer(relation, block); })) {}

LockedBlock::LockedBlock(Relation relation, BlockNumber block, Mode mode, ForkNumber fork) {
  if (mode == Mode::Overwrite) extend_to_include(relation, block, fork);
  pin_ = PinnedBlock(pg_call([&] {
    if (mode == Mode::Overwrite) {
      return ReadBufferExtended(relation, fork, block, RBM_ZERO_AND_LOCK, nullptr);
    }
    const Buffer buffer = ReadBufferExtended(relation, fork, block, RBM_NORMAL, nullptr);
    LockBuffer(buffer, mode == Mode::Read ? BUFFER_LOCK_SHARE : BUFFER_LOCK_EXCLUSIVE);
    return buffer;
  }));
}

LockedBlock::~LockedBlock() {
  if (pin_ && may_release_resources()) LockBuffer(buffer(), BUFFER_LOCK_UNLOCK);
}

PinnedBlock LockedBlock::unlock() {
  LockBuffer(buffer(), BUFFER_LOCK_UNLOCK);
  return std::move(pin_);
}

BlockChange::BlockChange(Relation relation)
    : state_(pg_call([&] { return GenericXLogStart(relation); })) {}

BlockImage BlockChange::edit(const LockedBlock& block) {
  return BlockImage(pg_call([&] { return GenericXLogRegisterBuffer(state_, block.buffer(), 0); }));
}

BlockImage BlockChange::replace(const LockedBlock& block, Owner owner) {
  BlockImage image(pg_call(
      [&] { return GenericXLogRegisterBuffer(state_, block.buffer(), GENERIC_XLOG_FULL_IMAGE); }));
  image.initialize(owner);
  return image;
}

void BlockChange::commit() {
  pg_call([&] { GenericXLogFinish(state_); });
}

void write_block(Relation relation, BlockNumber block, Owner owner, Bytes payload,
                 ForkNumber fork) {
  if (payload.size() > kPageBytes) WINNOW_RAISE(errmsg_internal("page payload is too large"));
  const LockedBlock locked(relation, block, LockedBlock::Mode::Overwrite, fork);
  pg_call([&] {
    START_CRIT_SECTION();
    BlockImage image = locked.image();
    image.initialize(owner);
    std::copy(payload.begin(), payload.end(), image.payload());
    image.set_payload_size(payload.size());
    MarkBufferDirty(locked.buffer());
    if (fork == INIT_FORKNUM || RelationNeedsWAL(relation)) {
      log_newpage_buffer(locked.buffer(), true);
    }
    END_CRIT_SECTION();
  });
}

BlockNumber block_count(Relation relation, ForkNumber fork) {
  return pg_call([&] { return RelationGetNumberOfBlocksInFork(relation, fork); });
}

// Extension is not logged, so after a crash the space map may cover more than the file does. It
// bypasses the buffers, so that a failure leaves nothing behind but the lock.
void extend_to_include(Relation relation, BlockNumber block, ForkNumber fork) {
  if (block < block_count(relation, fork)) return;
  const bool holds_buffer_lock = InterruptHoldoffCount != 0;
  pg_call([&] { LockRelationForExtension(relation, ExclusiveLock); });
  const auto unlock = [&] {
    pg_call([&] { UnlockRelationForExtension(relation, ExclusiveLock); });
  };
  try {
    alignas(4096) static char zeros[BLCKSZ];  // aligned for direct I/O
    for (BlockNumber end = block_count(relation, fork); end <= block; ++end) {
      pg_call([&] { smgrextend(RelationGetSmgr(relation), fork, end, zeros, false); });
    }
  } catch (const PostgresError& error) {
    const int cause = error.data->saved_errno;
    const bool has_no_room =
        error.data->sqlerrcode == ERRCODE_DISK_FULL || cause == EDQUOT || cause == EFBIG;
    if (!has_no_room || holds_buffer_lock) throw;
    unlock();
    throw_recoverable(DiskFull{error});
  }
  unlock();
}

uint32_t crc32c(Bytes bytes) {
  pg_crc32c crc;
  INIT_CRC32C(crc);
  COMP_CRC32C(crc, bytes.data(), bytes.size());
  FIN_CRC32C(crc);
  return crc;
}

void raise_corrupted(Relation index, const std::string& detail) {
  WINNOW_RAISE(errcode(ERRCODE_INDEX_CORRUPTED),
               errmsg("winnow index \"%s\" is corrupted", RelationGetRelationName(index)),
               errdetail_internal("%s", detail.c_str()), errhint("Please REINDEX it."));
}

void raise_wrong_owner(Relation index, BlockNumber block) {
  raise_corrupted(index, "Block " + std::to_string(block) + " does not hold what it should.");
}

void raise_recovery_conflict(Relation index) {
  WINNOW_RAISE(errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
               errmsg("canceling statement due to conflict with recovery"),
               errdetail("The primary has reused pages of index \"%s\" that the query needs.",
                         RelationGetRelationName(index)),
               errhint("Repeat the query, or turn hot_standby_feedback on."));
}

}  // namespace winnow

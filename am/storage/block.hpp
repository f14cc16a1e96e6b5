// The layout that all of a relation's pages share, and how one is locked, changed and logged.
//
//     PostgreSQL's page header, uint64 owner, kPageBytes of payload, kPageSlack
//
// pd_lower marks the end of the payload in use, so WAL leaves out the zeros after it. The bytes
// from there on are spare: see spare_bytes.hpp.
#pragma once

#include "am/pg/boundary.hpp"

#include <algorithm>

#include "columnar/page.hpp"

extern "C" {
#include "access/generic_xlog.h"
#include "storage/bufmgr.h"
}

namespace winnow {

// Names what a page belongs to. Within one build of an index no id is given out twice.
enum class Owner : uint64_t { None = 0, Metapage = 1, SpaceMap = 2, FirstFile = 16 };

// A block's bytes, in a buffer or in a copy. It checks nothing.
class BlockImage {
 public:
  explicit BlockImage(void* bytes) : bytes_(static_cast<uint8_t*>(bytes)) {}

  // Leaves a payload of zeros, with none in use.
  void initialize(Owner owner);
  void set_payload_size(size_t size);

  bool is_new() const { return header()->pd_upper == 0; }
  Owner owner() const { return *reinterpret_cast<const Owner*>(bytes_ + kOwnerOffset); }
  uint8_t* payload() const { return bytes_ + kPayloadOffset; }
  size_t payload_size() const {
    return std::clamp<size_t>(header()->pd_lower, kPayloadOffset, BLCKSZ - kPageSlack) -
           kPayloadOffset;
  }

  // All that follows the payload. It is zeros, and is not logged, until it is taken into use.
  std::span<uint8_t> spare() const { return {payload() + payload_size(), bytes_ + BLCKSZ}; }
  bool uses_spare() const { return header()->pd_upper == header()->pd_lower; }
  void use_spare() { header()->pd_upper = header()->pd_lower; }

 private:
  static constexpr size_t kOwnerOffset = SizeOfPageHeaderData;
  static constexpr size_t kPayloadOffset = kOwnerOffset + sizeof(Owner);
  static_assert(kPayloadOffset + kPageBytes + kPageSlack == BLCKSZ && kPayloadOffset % 8 == 0);

  PageHeader header() const { return reinterpret_cast<PageHeader>(bytes_); }

  uint8_t* bytes_;
};

class PinnedBlock {
 public:
  PinnedBlock() = default;
  PinnedBlock(Relation relation, BlockNumber block);
  explicit PinnedBlock(Buffer pinned) : buffer_(pinned) {}
  PinnedBlock(PinnedBlock&& other) noexcept : buffer_(std::exchange(other.buffer_, 0)) {}
  PinnedBlock& operator=(PinnedBlock&& other) noexcept {
    PinnedBlock old(std::exchange(buffer_, std::exchange(other.buffer_, 0)));
    return *this;
  }
  ~PinnedBlock() {
    if (buffer_ != InvalidBuffer && may_release_resources()) ReleaseBuffer(buffer_);
  }

  explicit operator bool() const { return buffer_ != InvalidBuffer; }
  Buffer buffer() const { return buffer_; }
  BlockImage image() const { return BlockImage(BufferGetBlock(buffer_)); }

 private:
  Buffer buffer_ = InvalidBuffer;
};

// A pin and a content lock.
class LockedBlock {
 public:
  enum class Mode : uint8_t {
    Read,
    Change,
    Overwrite,  // does not read the old contents, and extends the relation if it has to
  };

  LockedBlock(Relation relation, BlockNumber block, Mode mode, ForkNumber fork = MAIN_FORKNUM);
  LockedBlock(const LockedBlock&) = delete;
  LockedBlock& operator=(const LockedBlock&) = delete;
  ~LockedBlock();

  Buffer buffer() const { return pin_.buffer(); }
  BlockImage image() const { return pin_.image(); }

  // Gives up the lock and keeps the pin.
  PinnedBlock unlock();

 private:
  PinnedBlock pin_;
};

// Changes up to four blocks atomically. Replay locks them in the order in which they are named.
class BlockChange {
 public:
  explicit BlockChange(Relation relation);

  // Each returns a copy, which commit() puts in the block's place.
  BlockImage edit(const LockedBlock& block);
  BlockImage replace(const LockedBlock& block, Owner owner);

  void commit();

 private:
  GenericXLogState* state_;
};

// Replaces a whole block, and logs it if the fork needs that.
void write_block(Relation relation, BlockNumber block, Owner owner, Bytes payload,
                 ForkNumber fork = MAIN_FORKNUM);

BlockNumber block_count(Relation relation, ForkNumber fork = MAIN_FORKNUM);

// Recoverable: the file could not grow.
struct DiskFull : PostgresError {};

// Throws DiskFull, or under a buffer lock an ordinary error.
void extend_to_include(Relation relation, BlockNumber block, ForkNumber fork = MAIN_FORKNUM);

uint32_t crc32c(Bytes bytes);

[[noreturn]] void raise_corrupted(Relation index, const std::string& detail);
[[noreturn]] void raise_wrong_owner(Relation index, BlockNumber block);
[[noreturn]] void raise_recovery_conflict(Relation index);

}  // namespace winnow

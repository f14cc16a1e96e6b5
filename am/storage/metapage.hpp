// Block 0, from which everything else in an index is reached.
#pragma once

#include <array>
#include <optional>

#include "am/analysis/drift.hpp"
#include "am/storage/space_map.hpp"

namespace winnow {

inline constexpr uint32_t kIndexMagic = 0x776F6E57;

// An index has the first version until it is changed in place for want of disk space.
inline constexpr uint32_t kFirstFormatVersion = 1;
inline constexpr uint32_t kFormatVersion = 2;

// Where a file of few extents lies. With Owner::None there is no file, and with no extent it is the
// metapage's trailer. With extents and a trailer, it is in the spare bytes of the file that lies
// there.
struct FileAddress {
  Owner owner;
  uint32_t checksum;
  uint32_t extent_count;
  std::array<Extent, 16> extents;
};

// The pending list is the bytes [head, tail) of a stream that only grows. blocks[0] holds the page
// of the stream that has `head`; the blocks after the one with `tail` are spare.
struct PendingListAddress {
  uint64_t head;
  uint64_t tail;
  uint32_t block_count;
  std::array<BlockNumber, 63> blocks;
};

struct Metapage {
  uint32_t magic;
  uint32_t format_version;
  uint64_t build_id;  // random
  AnalysisVersions analysis;
  Owner next_owner;
  uint64_t deletion_counter;  // moves whenever VACUUM deletes docs
  uint64_t published_xid;     // the next transaction id, when the segment list was published
  FileAddress segment_list;
  PendingListAddress pending;
  uint16_t builders;  // how many processes built the index
  uint16_t merge_requested;
  uint32_t checksum;  // of all the fields above
};

static_assert(sizeof(FileAddress) == 144 && sizeof(PendingListAddress) == 272);
static_assert(sizeof(Metapage) == 472 && std::has_unique_object_representations_v<Metapage>);

inline constexpr BlockNumber kMetapageBlock = 0;
inline constexpr size_t kMostTrailerBytes = kPageBytes - sizeof(Metapage);

// Writes the metapage and the space map of an empty index.
void create_index_storage(Relation index, ForkNumber fork);

// A checked copy of the metapage, and the lock that keeps it current. While anyone holds that lock,
// on a standby too, the blocks of the segment list and of the pending list stay what they are.
class LockedMetapage {
 public:
  LockedMetapage(Relation index, LockedBlock::Mode mode);

  Metapage& operator*() { return copy_; }
  Metapage* operator->() { return &copy_; }
  const Metapage* operator->() const { return &copy_; }

  // What follows the Metapage in its block. The new bytes must last until they are stored.
  Bytes trailer() const;
  void set_trailer(Bytes bytes) { new_trailer_ = bytes; }

  // Writes the copy back, alone or as the first block of a larger change.
  void store();
  void store(BlockChange& change);

  PinnedBlock unlock() { return block_.unlock(); }

 private:
  Relation index_;
  LockedBlock block_;
  Metapage copy_;
  std::optional<Bytes> new_trailer_;
};

Metapage read_metapage(Relation index);

// Logged before any page that carries it, so that not even a crash makes it repeat.
Owner new_owner(Relation index);

}  // namespace winnow

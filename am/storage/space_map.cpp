#include "am/storage/space_map.hpp"

#include <algorithm>
#include <array>
#include <bit>

extern "C" {
#include "utils/rel.h"
}

namespace winnow {
namespace {

// A group of blocks starts with two that are never handed out: the metapage (in the first group)
// and the group's page of the map. So no extent spans two groups.
constexpr uint32_t kMappedBlocks = kPageBytes * 8;
constexpr uint32_t kReservedBlocks = 2;
constexpr uint32_t kGroups = MaxBlockNumber / kMappedBlocks;

BlockNumber map_block(uint32_t group) { return group * kMappedBlocks + 1; }

class GroupMap {
 public:
  GroupMap() { set({0, kReservedBlocks}, true); }

  // A later group's page is all zeros until its first block is allocated.
  GroupMap(Relation relation, const LockedBlock& page, uint32_t group) : GroupMap() {
    if (group > 0 && page.image().is_new()) return;
    if (page.image().owner() != Owner::SpaceMap) raise_wrong_owner(relation, map_block(group));
    memcpy(words_.data(), page.image().payload(), kPageBytes);
    set({0, kReservedBlocks}, true);
  }

  void store(Relation relation, const LockedBlock& page) const {
    BlockChange change(relation);
    BlockImage image =
        page.image().is_new() ? change.replace(page, Owner::SpaceMap) : change.edit(page);
    memcpy(image.payload(), words_.data(), kPageBytes);
    image.set_payload_size(kPageBytes);
    change.commit();
  }

  void set(Extent extent, bool used) {
    const uint32_t first = extent.first % kMappedBlocks;
    for (uint32_t bit = first; bit < std::min(first + extent.count, kMappedBlocks); ++bit) {
      const uint64_t mask = uint64_t{1} << (bit % 64);
      words_[bit / 64] = used ? words_[bit / 64] | mask : words_[bit / 64] & ~mask;
    }
  }

  // The first block at or after `from` in that state, or kMappedBlocks.
  uint32_t next(uint32_t from, bool used) const {
    while (from < kMappedBlocks) {
      const uint64_t word = (used ? words_[from / 64] : ~words_[from / 64]) >> (from % 64);
      if (word != 0) return from + static_cast<uint32_t>(std::countr_zero(word));
      from += 64 - from % 64;
    }
    return kMappedBlocks;
  }

  uint32_t count_not_in(const GroupMap& other) const {
    uint32_t count = 0;
    for (size_t i = 0; i < words_.size(); ++i) count += std::popcount(words_[i] & ~other.words_[i]);
    return count;
  }

  Bytes bytes() const { return {reinterpret_cast<const uint8_t*>(words_.data()), kPageBytes}; }

 private:
  std::array<uint64_t, kMappedBlocks / 64> words_{};
};

void sort_and_check_disjoint(Relation relation, std::vector<Extent>& extents) {
  std::sort(extents.begin(), extents.end(), [](Extent a, Extent b) { return a.first < b.first; });
  uint64_t end = 0;
  for (const Extent extent : extents) {
    if (extent.first < end || extent.first % kMappedBlocks < kReservedBlocks) {
      raise_corrupted(relation, "Block " + std::to_string(extent.first) + " is used twice.");
    }
    end = uint64_t{extent.first} + extent.count;
  }
}

}  // namespace

void create_space_map(Relation relation, ForkNumber fork) {
  write_block(relation, map_block(0), Owner::SpaceMap, GroupMap().bytes(), fork);
}

Extent allocate_blocks(Relation relation, uint32_t least, uint32_t most) {
  for (uint32_t group = 0; group < kGroups; ++group) {
    if (group > 0) extend_to_include(relation, map_block(group));
    const LockedBlock page(relation, map_block(group), LockedBlock::Mode::Change);
    GroupMap map(relation, page, group);
    for (uint32_t first = map.next(0, false); first < kMappedBlocks;) {
      const uint32_t end = map.next(first, true);
      if (end - first >= least) {
        const Extent extent{group * kMappedBlocks + first, std::min(end - first, most)};
        map.set(extent, true);
        map.store(relation, page);
        return extent;
      }
      first = map.next(end, false);
    }
  }
  WINNOW_RAISE(errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
               errmsg("index \"%s\" has reached the largest size of a relation",
                      RelationGetRelationName(relation)));
}

void free_blocks(Relation relation, std::span<const Extent> extents) {
  for (auto extent = extents.begin(); extent != extents.end();) {
    const uint32_t group = extent->first / kMappedBlocks;
    const LockedBlock page(relation, map_block(group), LockedBlock::Mode::Change);
    GroupMap map(relation, page, group);
    for (; extent != extents.end() && extent->first / kMappedBlocks == group; ++extent) {
      map.set(*extent, false);
    }
    map.store(relation, page);
  }
}

SpaceAudit audit_space_map(Relation relation, std::vector<Extent> in_use, Leaks leaks) {
  sort_and_check_disjoint(relation, in_use);
  const BlockNumber blocks = block_count(relation);
  SpaceAudit audit;
  auto extent = in_use.begin();
  for (uint32_t group = 0; group < kGroups && map_block(group) < blocks; ++group) {
    GroupMap expected;
    audit.used += kReservedBlocks;
    for (; extent != in_use.end() && extent->first / kMappedBlocks == group; ++extent) {
      expected.set(*extent, true);
      audit.used += extent->count;
    }
    const LockedBlock page(
        relation, map_block(group),
        leaks == Leaks::Free ? LockedBlock::Mode::Change : LockedBlock::Mode::Read);
    const GroupMap stored(relation, page, group);
    if (expected.count_not_in(stored) != 0) {
      raise_corrupted(relation, "The space map lists as free a block that is in use.");
    }
    const uint32_t leaked = stored.count_not_in(expected);
    if (leaked != 0 && leaks == Leaks::Free) expected.store(relation, page);
    audit.leaked += leaked;
  }
  if (extent != in_use.end()) raise_corrupted(relation, "The file is shorter than its contents.");
  return audit;
}

}  // namespace winnow

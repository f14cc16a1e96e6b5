// Which of a relation's blocks are in use: a logged bitmap, with one page for every kMappedBlocks.
//
// Blocks are marked before anything refers to them and unmarked after nothing does, so a crash or
// an error can only leak them.
#pragma once

#include <span>
#include <vector>

#include "am/storage/block.hpp"

namespace winnow {

struct Extent {
  BlockNumber first;
  uint32_t count;
};

// Writes the first page of the map, in which only it and the metapage are in use.
void create_space_map(Relation relation, ForkNumber fork);

// Takes up to `most` blocks from the lowest free run of at least `least`. They may lie past the end
// of the file.
Extent allocate_blocks(Relation relation, uint32_t least, uint32_t most);

void free_blocks(Relation relation, std::span<const Extent> extents);

struct SpaceAudit {
  uint64_t used = 0;    // the metapage and the map included
  uint64_t leaked = 0;  // marked, but not referred to
};

// Compares the map with all that is in use, and raises if a block is used twice or is not marked.
// The caller keeps everyone else from allocating.
enum class Leaks : uint8_t { Keep, Free };
SpaceAudit audit_space_map(Relation relation, std::vector<Extent> in_use, Leaks leaks);

}  // namespace winnow

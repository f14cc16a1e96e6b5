// VACUUM's packing: moves plain rows, and the survivors of sparse groups, into new groups.
#pragma once

#include <vector>

#include "am/table/census.hpp"

namespace winnow {

struct Packed {
  size_t rows = 0;
  bool is_disk_full = false;
};

// Visits the marked pages, until the disk is full. The table must pass may_pack_table().
Packed pack_pages(Relation table, BufferAccessStrategy strategy, const std::vector<bool>& pages,
                  Census& census);

}  // namespace winnow

// The bytes after the payload of each of a file's pages, as one stream from its last page to its
// first. They are the only room that is left when the disk is full.
//
// No reader of the payload uses them, so they can be written while it has the page pinned.
#pragma once

#include <optional>

#include "am/storage/stored_file.hpp"

namespace winnow {

struct SpareRange {
  bool empty() const { return size == 0; }

  uint64_t first = 0;
  uint64_t size = 0;
  uint32_t checksum = 0;
};

// Writes to the end of the first `most` spare bytes that `published` is not at, so a crash leaves
// that range whole. None if there is no room. The caller is the only writer.
std::optional<SpareRange> write_spare_bytes(Relation index, const StoredFile& file, Bytes bytes,
                                            SpareRange published, uint64_t most = UINT64_MAX);

// None if they fail the range's checksum.
std::optional<std::vector<uint8_t>> read_spare_bytes(Relation index, const StoredFile& file,
                                                     SpareRange range);

}  // namespace winnow

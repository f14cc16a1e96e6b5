// The bytes after the payload of each of a file's pages, as one stream from its last page to its
// first. They are the only room that is left when the disk is full.
//
// No reader of the payload uses them, so they can be written while it has the page pinned.
#pragma once

#include "am/storage/stored_file.hpp"

namespace winnow {

// How many the file has, up to `most`.
uint64_t count_spare_bytes(Relation index, const StoredFile& file, uint64_t most);

// They must fit. The caller is the only writer.
void write_spare_bytes(Relation index, const StoredFile& file, uint64_t offset, Bytes bytes);

std::vector<uint8_t> read_spare_bytes(Relation index, const StoredFile& file, uint64_t offset,
                                      uint64_t size);

}  // namespace winnow

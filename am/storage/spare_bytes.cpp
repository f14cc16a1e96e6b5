#include "am/storage/spare_bytes.hpp"

#include <algorithm>

#include "columnar/interrupts.hpp"

namespace winnow {
namespace {

// Calls visit(page, offset, size) for each page's part of `left` bytes from `skip` on, and returns
// how many of them the stream lacks.
template <class Visit>
uint64_t visit_parts(Relation index, const StoredFile& file, LockedBlock::Mode mode, uint64_t skip,
                     uint64_t left, Visit visit) {
  for (uint32_t number = file.page_count(); left > 0 && number-- > 0;) {
    check_interrupts();
    file.visit_page(index, PageNo{number}, mode, [&](const LockedBlock& page) {
      const size_t spare = page.image().spare().size();
      const size_t offset = std::min<uint64_t>(skip, spare);
      const size_t size = std::min<uint64_t>(left, spare - offset);
      if (size > 0) visit(page, offset, size);
      skip -= offset;
      left -= size;
    });
  }
  return left;
}

}  // namespace

uint64_t count_spare_bytes(Relation index, const StoredFile& file, uint64_t most) {
  return most - visit_parts(index, file, LockedBlock::Mode::Read, 0, most,
                            [](const LockedBlock&, size_t, size_t) {});
}

void write_spare_bytes(Relation index, const StoredFile& file, uint64_t offset, Bytes bytes) {
  visit_parts(index, file, LockedBlock::Mode::Change, offset, bytes.size(),
              [&](const LockedBlock& page, size_t at, size_t size) {
                BlockChange change(index);
                BlockImage image = change.edit(page);
                image.use_spare();
                memcpy(image.spare().data() + at, bytes.data(), size);
                change.commit();
                bytes = bytes.subspan(size);
              });
  check_stored(bytes.empty(), "a segment has too few spare bytes");
}

std::vector<uint8_t> read_spare_bytes(Relation index, const StoredFile& file, uint64_t offset,
                                      uint64_t size) {
  std::vector<uint8_t> bytes;
  visit_parts(index, file, LockedBlock::Mode::Read, offset, size,
              [&](const LockedBlock& page, size_t at, size_t count) {
                const Bytes part = page.image().spare().subspan(at, count);
                bytes.insert(bytes.end(), part.begin(), part.end());
              });
  check_stored(bytes.size() == size, "a segment has too few spare bytes");
  return bytes;
}

}  // namespace winnow

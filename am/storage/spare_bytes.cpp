#include "am/storage/spare_bytes.hpp"

#include <algorithm>

#include "columnar/interrupts.hpp"

namespace winnow {
namespace {

// Calls visit(page, offset, size) for each page's part of `left` bytes from `skip` on, and returns
// whether the stream has them all.
template <class Visit>
bool visit_parts(Relation index, const StoredFile& file, LockedBlock::Mode mode, uint64_t skip,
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
  return left == 0;
}

}  // namespace

bool write_spare_bytes(Relation index, const StoredFile& file, uint64_t offset, Bytes bytes) {
  return visit_parts(index, file, LockedBlock::Mode::Change, offset, bytes.size(),
                     [&](const LockedBlock& page, size_t at, size_t size) {
                       BlockChange change(index);
                       BlockImage image = change.edit(page);
                       image.use_spare();
                       memcpy(image.spare().data() + at, bytes.data(), size);
                       change.commit();
                       bytes = bytes.subspan(size);
                     });
}

std::vector<uint8_t> read_spare_bytes(Relation index, const StoredFile& file, uint64_t first,
                                      uint64_t end) {
  std::vector<uint8_t> bytes;
  const bool complete = visit_parts(index, file, LockedBlock::Mode::Read, first, end - first,
                                    [&](const LockedBlock& page, size_t at, size_t size) {
                                      const Bytes part = page.image().spare().subspan(at, size);
                                      bytes.insert(bytes.end(), part.begin(), part.end());
                                    });
  check_stored(complete, "a segment has too few spare bytes");
  return bytes;
}

}  // namespace winnow

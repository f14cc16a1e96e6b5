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

// How many the file has, up to `most`.
uint64_t count_spare_bytes(Relation index, const StoredFile& file, uint64_t most) {
  return most - visit_parts(index, file, LockedBlock::Mode::Read, 0, most,
                            [](const LockedBlock&, size_t, size_t) {});
}

void write_at(Relation index, const StoredFile& file, uint64_t offset, Bytes bytes) {
  visit_parts(index, file, LockedBlock::Mode::Change, offset, bytes.size(),
              [&](const LockedBlock& page, size_t at, size_t size) {
                BlockChange change(index);
                BlockImage image = change.edit(page);
                image.use_spare();
                memcpy(image.spare().data() + at, bytes.data(), size);
                change.commit();
                bytes = bytes.subspan(size);
              });
  check_stored(bytes.empty(), "a file has too few spare bytes");
}

}  // namespace

std::optional<SpareRange> write_spare_bytes(Relation index, const StoredFile& file, Bytes bytes,
                                            SpareRange published, uint64_t most) {
  const uint64_t room = count_spare_bytes(index, file, most);
  uint64_t first = 0;
  if (published.empty() || published.first > 0) {
    if (bytes.size() > (published.empty() ? room : published.first)) return std::nullopt;
  } else {
    if (published.size + bytes.size() > room) return std::nullopt;
    first = room - bytes.size();
  }
  write_at(index, file, first, bytes);
  return SpareRange{first, bytes.size(), crc32c(bytes)};
}

std::optional<std::vector<uint8_t>> read_spare_bytes(Relation index, const StoredFile& file,
                                                     SpareRange range) {
  std::vector<uint8_t> bytes;
  visit_parts(index, file, LockedBlock::Mode::Read, range.first, range.size,
              [&](const LockedBlock& page, size_t at, size_t count) {
                const Bytes part = page.image().spare().subspan(at, count);
                bytes.insert(bytes.end(), part.begin(), part.end());
              });
  check_stored(bytes.size() == range.size, "a file has too few spare bytes");
  if (crc32c(bytes) != range.checksum) return std::nullopt;
  return bytes;
}

}  // namespace winnow

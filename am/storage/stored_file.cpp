#include "am/storage/stored_file.hpp"

#include <algorithm>

#include "am/pg/recoverable_error.hpp"
#include "am/storage/pause_point.hpp"
#include "columnar/interrupts.hpp"

extern "C" {
#include "access/transam.h"
#include "utils/rel.h"
}

namespace winnow {
namespace {

constexpr uint32_t kLeastRequest = 16;
constexpr uint32_t kMostRequest = 256;

// Pages are written in any order, so a file's checksum is a sum. Trailing zeros do not count, since
// a reader cannot tell them from the padding.
uint32_t page_checksum(uint32_t number, Bytes payload) {
  while (!payload.empty() && payload.back() == 0) payload = payload.first(payload.size() - 1);
  return crc32c(payload) * (2 * number + 1);
}

PostgresError recovery_conflict(Relation index) {
  try {
    raise_recovery_conflict(index);
  } catch (const PostgresError& error) {
    return error;
  }
}

template <class Visit>
void read_and_verify(Relation index, const StoredFile& file, Visit visit) {
  std::array<uint8_t, kPageBytes> payload;
  uint32_t checksum = 0;
  for (uint32_t number = 0; number < file.page_count(); ++number) {
    check_interrupts();
    file.copy_page(index, PageNo{number}, payload.data());
    checksum += page_checksum(number, payload);
    visit(payload);
  }
  if (checksum != file.checksum()) {
    raise_corrupted(index, "The file that starts at block " +
                               std::to_string(file.block_of(PageNo{0})) + " fails its checksum.");
  }
}

}  // namespace

StoredFile::StoredFile(Owner owner, uint32_t checksum, std::span<const Extent> extents)
    : owner_(owner), checksum_(checksum) {
  for (const Extent extent : extents) append(extent);
}

StoredFile::StoredFile(const FileAddress& address)
    : StoredFile(address.owner, address.checksum, {address.extents.data(), address.extent_count}) {}

FileAddress StoredFile::address() const {
  FileAddress address{owner_, checksum_, static_cast<uint32_t>(extents_.size()), {}};
  if (extents_.size() > address.extents.size()) {
    throw Error(Error::Kind::LimitExceeded, "winnow index has too many segments",
                "Call winnow.merge() on it, or REINDEX it.");
  }
  std::copy(extents_.begin(), extents_.end(), address.extents.begin());
  return address;
}

void StoredFile::write(ByteWriter& out) const {
  out.put_varint(static_cast<uint64_t>(owner_));
  out.put(checksum_);
  write_extents(out, extents_);
}

StoredFile StoredFile::read(ByteReader& in) {
  const Owner owner{in.get_varint()};
  const auto checksum = in.get<uint32_t>();
  return {owner, checksum, read_extents(in)};
}

BlockNumber StoredFile::block_of(PageNo number) const {
  const auto page = static_cast<uint32_t>(number);
  const auto end = std::upper_bound(ends_.begin(), ends_.end(), page);
  check_stored(end != ends_.end(), "a page number is past the end of its segment");
  const Extent extent = extents_[end - ends_.begin()];
  return extent.first + extent.count - (*end - page);
}

size_t StoredFile::copy_page(Relation index, PageNo number, uint8_t* into) const {
  size_t size = 0;
  visit_page(index, number, LockedBlock::Mode::Read, [&](const LockedBlock& page) {
    const BlockImage image = page.image();
    size = image.payload_size();
    memcpy(into, image.payload(), kPageBytes);
    if (image.uses_spare()) memset(into + size, 0, kPageBytes - size);
  });
  return size;
}

void StoredFile::raise_other_owner(Relation index, BlockNumber block) const {
  if (!TransactionStartedDuringRecovery()) raise_wrong_owner(index, block);
  throw_recoverable(BlockReused{recovery_conflict(index), index, block, owner_, page_count()});
}

void StoredFile::append(Extent extent) {
  if (extents_.empty() || extents_.back().first + extents_.back().count != extent.first) {
    ends_.push_back(page_count());
    extents_.push_back({extent.first, 0});
  }
  extents_.back().count += extent.count;
  ends_.back() += extent.count;
}

// The cut lies inside the last extent. Returns what it cuts off.
Extent StoredFile::cut_to(uint32_t page_count) {
  const uint32_t excess = ends_.back() - page_count;
  ends_.back() -= excess;
  extents_.back().count -= excess;
  return {extents_.back().first + extents_.back().count, excess};
}

void write_extents(ByteWriter& out, std::span<const Extent> extents) {
  out.put_varint(extents.size());
  for (const Extent extent : extents) {
    out.put_varint(extent.first);
    out.put_varint(extent.count);
  }
}

std::vector<Extent> read_extents(ByteReader& in) {
  std::vector<Extent> extents;
  for (uint64_t left = in.get_varint(); left > 0; --left) {
    const Extent extent{in.get_varint32(), in.get_varint32()};
    check_stored(extent.count > 0 && uint64_t{extent.first} + extent.count <= MaxBlockNumber,
                 "an extent is out of range");
    extents.push_back(extent);
  }
  return extents;
}

FileWriter::FileWriter(Relation index, uint32_t expected_pages, std::function<void()> after_page)
    : index_(index), expected_pages_(expected_pages), after_page_(std::move(after_page)) {}

PageNo FileWriter::allocate() {
  if (!file_) file_.owner_ = new_owner(index_);
  if (allocated_ == file_.page_count()) {
    // A sixteenth at a time keeps the extents few, and still lets small files fill small holes.
    const uint32_t size = std::max(expected_pages_, allocated_);
    file_.append(allocate_blocks(index_, std::clamp((size + 15) / 16, 1U, kMostRequest / 4),
                                 std::clamp(size, kLeastRequest, kMostRequest)));
    pause_point("file: blocks taken");
  }
  return PageNo{allocated_++};
}

void FileWriter::write(PageNo number, Bytes bytes) {
  check_interrupts();
  if (const auto full = catch_recoverable<DiskFull>(
          [&] { write_block(index_, file_.block_of(number), file_.owner_, bytes); })) {
    free_blocks(index_, file_.extents());
    throw_recoverable(*full);
  }
  spare_bytes_ += kPageBytes + kPageSlack - bytes.size();
  file_.checksum_ += page_checksum(static_cast<uint32_t>(number), bytes);
  if (after_page_) after_page_();
}

StoredFile FileWriter::finish(size_t spare_bytes) {
  while (spare_bytes_ < spare_bytes) write(allocate(), {});
  if (allocated_ < file_.page_count()) {
    const Extent unused = file_.cut_to(allocated_);
    free_blocks(index_, {&unused, 1});
  }
  return std::move(file_);
}

StoredFile write_whole_file(Relation index, Bytes contents, size_t spare_bytes) {
  ByteWriter framed;
  framed.put_string(text_of(contents));
  FileWriter writer(
      index, static_cast<uint32_t>((framed.size() + spare_bytes + kPageBytes - 1) / kPageBytes));
  for (size_t at = 0; at < framed.size(); at += kPageBytes) {
    writer.write(writer.allocate(),
                 framed.bytes().subspan(at, std::min(kPageBytes, framed.size() - at)));
  }
  return writer.finish(spare_bytes);
}

std::vector<uint8_t> read_whole_file(Relation index, const StoredFile& file) {
  ByteWriter framed;
  read_and_verify(index, file, [&](Bytes payload) { framed.put_bytes(payload); });
  const Bytes contents = bytes_of(ByteReader(framed.bytes()).get_string());
  return {contents.begin(), contents.end()};
}

void verify_checksum(Relation index, const StoredFile& file,
                     const std::function<void()>& after_page) {
  read_and_verify(index, file, [&](Bytes) {
    if (after_page) after_page();
  });
}

}  // namespace winnow

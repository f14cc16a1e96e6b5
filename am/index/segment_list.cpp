#include "am/index/segment_list.hpp"

#include <algorithm>

#include "am/index/deleted_docs.hpp"
#include "am/pg/recoverable_error.hpp"
#include "am/segment/section.hpp"
#include "am/storage/pause_point.hpp"

extern "C" {
#include "access/transam.h"
}

namespace winnow {
namespace {

constexpr SectionTag kDeletedInPlace = required_section(1);

// No list grows by more than this factor when VACUUM records deleted docs in all its entries.
constexpr size_t kMostGrowth = 3;

// The metapage's trailer, while the list lies in the spare bytes of an earlier list's file. The
// address keeps that file's extents, but has an owner of its own, by which readers tell lists
// apart.
struct ListInPlace {
  Owner file_owner;
  uint32_t first;
  uint32_t size;
};
static_assert(sizeof(ListInPlace) == 16);

// Where the published list is. `range` is empty if it is the payload of `file`.
struct ListPlace {
  explicit ListPlace(const LockedMetapage& meta) : file(meta->segment_list) {
    if (file.extents().empty() || meta.trailer().empty()) return;
    const auto stored = ByteReader(meta.trailer()).get<ListInPlace>();
    range = {stored.first, stored.size, file.checksum()};
    file = StoredFile(stored.file_owner, 0, file.extents());
  }

  StoredFile file;
  SpareRange range;
};

bool may_outgrow_metapage(Bytes list) { return list.size() * kMostGrowth > kMostTrailerBytes; }

void write_entry(ByteWriter& out, const SegmentEntry& entry) {
  entry.file.write(out);
  out.put_varint(static_cast<uint32_t>(entry.summary.root));
  out.put_varint(entry.summary.doc_count);
  out.put_varint(entry.summary.first_tid.value());
  out.put_varint(entry.summary.last_tid.value());
  out.put_varint(entry.deleted_count);
  if (entry.deleted_count != 0) entry.deleted_file.write(out);
}

SegmentEntry read_entry(ByteReader& in) {
  SegmentEntry entry{.file = StoredFile::read(in),
                     .summary = {PageNo{in.get_varint32()}, in.get_varint32(), Tid(in.get_varint()),
                                 Tid(in.get_varint())},
                     .deleted_count = in.get_varint32()};
  check_stored(entry.deleted_count < entry.summary.doc_count &&
                   entry.summary.first_tid <= entry.summary.last_tid,
               "the segment list has an impossible entry");
  if (entry.deleted_count != 0) entry.deleted_file = StoredFile::read(in);
  return entry;
}

ByteWriter sections_of(const SegmentEntry& entry) {
  ByteWriter sections;
  if (!entry.deleted_in_place.empty()) {
    ByteWriter range;
    range.put_varint(entry.deleted_in_place.first);
    range.put_varint(entry.deleted_in_place.size);
    range.put(entry.deleted_in_place.checksum);
    Section{kDeletedInPlace, range.bytes()}.write(sections);
  }
  return sections;
}

// An unknown section is not kept for the next list, in which VACUUM or a move may have made it
// false.
void read_sections(ByteReader in, SegmentEntry& entry) {
  while (!in.at_end()) {
    const Section section = Section::read(in);
    if (section.tag == kDeletedInPlace) {
      ByteReader range(section.contents);
      entry.deleted_in_place = {range.get_varint32(), range.get_varint32(), range.get<uint32_t>()};
    } else {
      section.skip("an entry of the segment list");
    }
  }
}

// A list that has none is stored in the first format version.
bool has_sections(const SegmentList& list) {
  return std::ranges::any_of(list.segments,
                             [](auto& entry) { return sections_of(entry).size() != 0; });
}

// An empty list has no bytes.
std::vector<uint8_t> serialize(const SegmentList& list) {
  if (list.segments.empty() && list.retired.empty()) return {};
  ByteWriter out;
  out.put_varint(list.segments.size());
  for (const SegmentEntry& entry : list.segments) write_entry(out, entry);
  out.put_varint(list.retired.size());
  for (const RetiredBlocks& blocks : list.retired) {
    out.put_varint(blocks.xid);
    write_extents(out, blocks.extents);
  }
  if (has_sections(list)) {
    for (const SegmentEntry& entry : list.segments) {
      out.put_string(text_of(sections_of(entry).bytes()));
    }
  }
  return {out.bytes().begin(), out.bytes().end()};
}

// A long list takes room along for the two that may have to follow it on a full disk.
FileAddress write_list_file(Relation index, Bytes bytes) {
  if (bytes.empty()) return {};
  const size_t spare = may_outgrow_metapage(bytes) ? 2 * kMostGrowth * bytes.size() : 0;
  return write_whole_file(index, bytes, spare).address();
}

// Stores the list without a new block. Sets its address, and returns the metapage's trailer.
std::optional<std::vector<uint8_t>> write_list_in_place(Relation index, Bytes bytes,
                                                        FileAddress& address) {
  const ListPlace now{LockedMetapage(index, LockedBlock::Mode::Read)};
  const std::optional<SpareRange> range = may_outgrow_metapage(bytes)
                                              ? write_spare_bytes(index, now.file, bytes, now.range)
                                              : std::nullopt;
  if (!range && bytes.size() > kMostTrailerBytes) return std::nullopt;
  address = range ? now.file.address() : FileAddress{};
  address.owner = new_owner(index);
  address.checksum = crc32c(bytes);
  ByteWriter trailer;
  if (range) {
    trailer.put(ListInPlace{now.file.owner(), static_cast<uint32_t>(range->first),
                            static_cast<uint32_t>(range->size)});
  } else {
    trailer.put_bytes(bytes);
  }
  return std::vector(trailer.bytes().begin(), trailer.bytes().end());
}

std::vector<uint8_t> read_list_file(Relation index, const StoredFile& file, SpareRange range = {}) {
  if (!file) return {};
  std::optional<std::vector<uint8_t>> bytes;
  // The metapage's lock holds replay back, so this is damage even on a standby.
  if (const auto reused = catch_recoverable<BlockReused>([&] {
        bytes = range.empty() ? read_whole_file(index, file) : read_spare_bytes(index, file, range);
      })) {
    raise_wrong_owner(index, reused->block);
  }
  check_stored(bytes.has_value(), "the segment list fails its checksum");
  return std::move(bytes).value();
}

SegmentList deserialize(Bytes bytes, uint64_t published_xid) {
  SegmentList list;
  if (bytes.empty()) return list;
  ByteReader in(bytes);
  for (uint64_t left = in.get_varint(); left > 0; --left) {
    list.segments.push_back(read_entry(in));
  }
  for (uint64_t left = in.get_varint(); left > 0; --left) {
    const uint64_t xid = in.get_varint();
    list.retired.push_back({xid != 0 ? xid : published_xid, read_extents(in)});
  }
  if (in.at_end()) return list;
  for (SegmentEntry& entry : list.segments) {
    read_sections(ByteReader(bytes_of(in.get_string())), entry);
  }
  skip_sections(in, "the segment list");
  return list;
}

void append(std::vector<Extent>& to, std::span<const Extent> extents) {
  to.insert(to.end(), extents.begin(), extents.end());
}

uint64_t next_xid() {
  return pg_call([] { return ReadNextFullTransactionId().value; });
}

}  // namespace

SegmentList SegmentList::read(Relation index, const LockedMetapage& meta) {
  const FileAddress& address = meta->segment_list;
  if (address.owner == Owner::None || address.extent_count != 0) {
    const ListPlace place(meta);
    return deserialize(read_list_file(index, place.file, place.range), meta->published_xid);
  }
  check_stored(crc32c(meta.trailer()) == address.checksum, "the segment list fails its checksum");
  return deserialize(meta.trailer(), meta->published_xid);
}

SegmentList SegmentList::read_unpublished(Relation index, const FileAddress& address) {
  return deserialize(read_list_file(index, StoredFile(address)), 0);
}

FileAddress SegmentList::write(Relation index) const {
  return write_list_file(index, serialize(*this));
}

std::vector<SegmentEntry>::iterator SegmentList::find(Owner id) {
  const auto found = std::find_if(segments.begin(), segments.end(),
                                  [&](const SegmentEntry& entry) { return entry.id() == id; });
  if (found == segments.end()) {
    throw Error(Error::Kind::Internal, "a segment vanished under the merge lock");
  }
  return found;
}

void SegmentList::replace(Owner id, SegmentEntry entry) {
  SegmentEntry& old = *find(id);
  if (old.id() != entry.id()) retire(old.file);
  if (old.deleted_file.owner() != entry.deleted_file.owner()) retire(old.deleted_file);
  old = std::move(entry);
}

void SegmentList::retire(const StoredFile& file) {
  if (!file) return;
  if (retired.empty() || retired.back().xid != 0) retired.emplace_back();
  append(retired.back().extents, file.extents());
}

void SegmentList::retire(const SegmentEntry& segment) {
  retire(segment.file);
  retire(segment.deleted_file);
}

uint64_t SegmentList::retired_block_count() const {
  uint64_t count = 0;
  for (const RetiredBlocks& blocks : retired) {
    for (const Extent extent : blocks.extents) count += extent.count;
  }
  return count;
}

std::vector<Extent> SegmentList::all_extents() const {
  std::vector<Extent> extents;
  for (const SegmentEntry& entry : segments) {
    append(extents, entry.file.extents());
    append(extents, entry.deleted_file.extents());
  }
  for (const RetiredBlocks& blocks : retired) append(extents, blocks.extents);
  return extents;
}

uint64_t doc_count(std::span<const SegmentEntry> segments) {
  uint64_t docs = 0;
  for (const SegmentEntry& entry : segments) docs += entry.summary.doc_count;
  return docs;
}

SegmentList read_segment_list(Relation index) {
  return SegmentList::read(index, LockedMetapage(index, LockedBlock::Mode::Read));
}

void publish(const SealLock& lock, const SegmentList& list,
             const std::function<void(Metapage&)>& also) {
  const std::vector<uint8_t> bytes = serialize(list);
  FileAddress address{};
  const auto full =
      catch_recoverable<DiskFull>([&] { address = write_list_file(lock.index(), bytes); });
  std::optional<std::vector<uint8_t>> trailer;
  if (full && !(trailer = write_list_in_place(lock.index(), bytes, address)))
    throw_recoverable(*full);
  const bool keeps_file = full && address.extent_count != 0;
  pause_point("publish: list written");
  {
    LockedMetapage meta(lock.index(), LockedBlock::Mode::Change);
    std::swap(meta->segment_list, address);
    meta.set_trailer(trailer ? Bytes(*trailer) : Bytes());
    if (full || has_sections(list)) meta->format_version = kFormatVersion;
    // Read under the lock, this is at least the xmin of everyone who has seen the old list.
    meta->published_xid = next_xid();
    pause_point("publish: id read");
    if (also) also(*meta);
    meta.store();
    // A standby shows the old list until it replays that record, and by then it may have replayed
    // the commits of later transactions. Those that start from here on commit after the record.
    if (const uint64_t xid = next_xid(); xid != meta->published_xid) {
      meta->published_xid = xid;
      meta.store();
    }
  }
  pause_point("publish: done");
  // A list is only ever read under the metapage's lock, so nobody needs the old one now.
  if (!keeps_file) free_blocks(lock.index(), StoredFile(address).extents());
}

std::shared_ptr<const SegmentTop> read_top(PageSource& pages, const SegmentSummary& summary,
                                           const Schema& schema) {
  auto top = SegmentTop::read(pages, summary.root, schema);
  check_stored(top->doc_count == summary.doc_count &&
                   top->directory.first_block == summary.first_tid.block() &&
                   top->directory.last_block == summary.last_tid.block(),
               "a segment disagrees with the segment list");
  return top;
}

OpenSegment::OpenSegment(Relation index, SegmentEntry entry, const Schema& schema)
    : entry_(std::move(entry)),
      pool_(index),
      reader_(pool_, entry_.file),
      segment_(read_top(reader_, entry_.summary, schema), reader_,
               read_deleted_docs(index, entry_)) {}

}  // namespace winnow

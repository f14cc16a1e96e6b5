#include "am/index/segment_list.hpp"

#include <algorithm>

#include "am/pg/recoverable_error.hpp"
#include "am/storage/pause_point.hpp"

extern "C" {
#include "access/transam.h"
}

namespace winnow {
namespace {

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

SegmentList read_list(Relation index, const FileAddress& address, uint64_t published_xid) {
  SegmentList list;
  if (address.owner == Owner::None) return list;
  std::vector<uint8_t> bytes;
  // The metapage's lock holds replay back, so this is damage even on a standby.
  if (const auto reused = catch_recoverable<BlockReused>(
          [&] { bytes = read_whole_file(index, StoredFile(address)); })) {
    raise_wrong_owner(index, reused->block);
  }
  ByteReader in(bytes);
  for (uint64_t left = in.get_varint(); left > 0; --left) {
    list.segments.push_back(read_entry(in));
  }
  for (uint64_t left = in.get_varint(); left > 0; --left) {
    const uint64_t xid = in.get_varint();
    list.retired.push_back({xid != 0 ? xid : published_xid, read_extents(in)});
  }
  check_stored(in.at_end(), "the segment list is too long");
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
  return read_list(index, meta->segment_list, meta->published_xid);
}

SegmentList SegmentList::read_unpublished(Relation index, const FileAddress& address) {
  return read_list(index, address, 0);
}

FileAddress SegmentList::write(Relation index) const {
  if (segments.empty() && retired.empty()) return {};
  ByteWriter out;
  out.put_varint(segments.size());
  for (const SegmentEntry& entry : segments) write_entry(out, entry);
  out.put_varint(retired.size());
  for (const RetiredBlocks& blocks : retired) {
    out.put_varint(blocks.xid);
    write_extents(out, blocks.extents);
  }
  return write_whole_file(index, out.bytes()).address();
}

std::vector<SegmentEntry>::iterator SegmentList::find(Owner id) {
  const auto found = std::find_if(segments.begin(), segments.end(),
                                  [&](const SegmentEntry& entry) { return entry.id() == id; });
  if (found == segments.end()) {
    throw Error(Error::Kind::Internal, "a segment vanished under the merge lock");
  }
  return found;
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
  FileAddress address = list.write(lock.index());
  pause_point("publish: list written");
  {
    LockedMetapage meta(lock.index(), LockedBlock::Mode::Change);
    std::swap(meta->segment_list, address);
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
  free_blocks(lock.index(), StoredFile(address).extents());
}

std::shared_ptr<const DocBitmap> read_deleted_docs(Relation index, const SegmentEntry& entry) {
  if (entry.deleted_count == 0) return nullptr;
  auto deleted = std::make_shared<const DocBitmap>(
      DocBitmap::deserialize(read_whole_file(index, entry.deleted_file), entry.summary.doc_count));
  check_stored(deleted->cardinality() == entry.deleted_count, "deleted docs are miscounted");
  return deleted;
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

#include "am/index/pending_list.hpp"

#include <algorithm>

#include "am/index/deleted_docs.hpp"
#include "am/segment/row.hpp"
#include "am/storage/pause_point.hpp"
#include "am/values/index_columns.hpp"

namespace winnow {
namespace {

struct RowHeader {
  uint32_t size;
  uint32_t checksum;
};
static_assert(sizeof(RowHeader) == 8);

// The top bit of a row's size. It is set by changing one byte, and so one page.
constexpr uint32_t kDeletedRow = uint32_t{1} << 31;
constexpr size_t kDeletedRowByte = 3;

static_assert(kPendingListBytes + kLargestPendingRow + 2 * kPageBytes <
              std::tuple_size_v<decltype(PendingListAddress::blocks)> * kPageBytes);

// A page of the stream is its own owner, in a range that files never reach.
Owner owner_at(uint64_t position) { return Owner{(uint64_t{1} << 63) | (position / kPageBytes)}; }

size_t slot_at(const PendingListAddress& list, uint64_t position) {
  return position / kPageBytes - list.head / kPageBytes;
}

// Writes as much of `bytes` as fits the tail's page. The metapage changes only with a row's last
// piece, so a crash before that leaves bytes past the tail, which nobody reads.
Bytes append_piece(Relation index, LockedMetapage& meta, Bytes bytes) {
  PendingListAddress& list = meta->pending;
  const size_t offset = list.tail % kPageBytes;
  const size_t size = std::min(bytes.size(), kPageBytes - offset);
  const BlockNumber block = list.blocks[slot_at(list, list.tail)];
  const Owner owner = owner_at(list.tail);

  const LockedBlock page(index, block,
                         offset == 0 ? LockedBlock::Mode::Overwrite : LockedBlock::Mode::Change);
  if (offset != 0 && page.image().owner() != owner) raise_wrong_owner(index, block);

  list.tail += size;
  BlockChange change(index);
  if (size == bytes.size()) meta.store(change);
  BlockImage image = offset == 0 ? change.replace(page, owner) : change.edit(page);
  memcpy(image.payload() + offset, bytes.data(), size);
  image.set_payload_size(offset + size);
  change.commit();
  return bytes.subspan(size);
}

// The blocks that are left behind become the last spare ones.
void advance_head(PendingListAddress& list, uint64_t head) {
  std::rotate(list.blocks.begin(), list.blocks.begin() + slot_at(list, head),
              list.blocks.begin() + list.block_count);
  list.head = head;
}

// Calls visit(offset, row) on each that is not deleted.
template <class Visit>
void for_each_row(Bytes rows, Visit visit) {
  for (ByteReader in(rows); !in.at_end();) {
    const size_t offset = rows.size() - in.remaining();
    const auto header = in.get<RowHeader>();
    const Bytes row = in.get_bytes(header.size & ~kDeletedRow);
    check_stored(!row.empty() && crc32c(row) == header.checksum, "a pending row is damaged");
    if ((header.size & kDeletedRow) == 0) visit(offset, row);
  }
}

// The counter moves in the same record. If this VACUUM failed before moving it, the next would find
// nothing to delete, and backends would keep the row in their caches.
void mark_deleted(Relation index, uint64_t row_position) {
  const uint64_t position = row_position + kDeletedRowByte;
  LockedMetapage meta(index, LockedBlock::Mode::Change);
  const BlockNumber block = meta->pending.blocks[slot_at(meta->pending, position)];
  const LockedBlock page(index, block, LockedBlock::Mode::Change);
  if (page.image().owner() != owner_at(position)) raise_wrong_owner(index, block);
  ++meta->deletion_counter;
  meta->format_version = kFormatVersion;
  BlockChange change(index);
  meta.store(change);
  change.edit(page).payload()[position % kPageBytes] |= kDeletedRow >> (8 * kDeletedRowByte);
  change.commit();
}

}  // namespace

std::optional<size_t> append_pending_row(Relation index, Bytes row) {
  ByteWriter framed;
  const RowHeader header{static_cast<uint32_t>(row.size()), crc32c(row)};
  uint8_t* const at = framed.extend(sizeof header + row.size());
  memcpy(at, &header, sizeof header);
  memcpy(at + sizeof header, row.data(), row.size());

  LockedMetapage meta(index, LockedBlock::Mode::Change);
  PendingListAddress& list = meta->pending;
  const size_t last_slot = slot_at(list, list.tail + framed.size() - 1);
  if (last_slot >= list.blocks.size()) return std::nullopt;
  // The metapage's lock keeps the search for leaks away until these blocks are listed.
  while (list.block_count <= last_slot) {
    list.blocks[list.block_count++] = allocate_blocks(index, 1, 1).first;
  }
  for (Bytes rest = framed.bytes(); !rest.empty();) rest = append_piece(index, meta, rest);
  return list.tail - list.head;
}

std::vector<uint8_t> read_pending_rows(Relation index, const LockedMetapage& meta, uint64_t from) {
  const PendingListAddress& list = meta->pending;
  check_stored(from >= list.head && from <= list.tail, "the pending list has moved backwards");
  std::vector<uint8_t> rows;
  rows.reserve(list.tail - from);
  while (from < list.tail) {
    const BlockNumber block = list.blocks[slot_at(list, from)];
    const LockedBlock page(index, block, LockedBlock::Mode::Read);
    if (page.image().owner() != owner_at(from)) raise_wrong_owner(index, block);
    const size_t offset = from % kPageBytes;
    const size_t size = std::min<uint64_t>(list.tail - from, kPageBytes - offset);
    const uint8_t* const bytes = page.image().payload() + offset;
    rows.insert(rows.end(), bytes, bytes + size);
    from += size;
  }
  return rows;
}

void add_pending_rows(SegmentBuilder& builder, Bytes rows) {
  for_each_row(rows, [&](size_t /*offset*/, Bytes row) { builder.add(row); });
}

void seal_pending_list(const SealLock& lock, Bytes extra_row) {
  Relation index = lock.index();
  LockedMetapage meta(index, LockedBlock::Mode::Read);
  const uint64_t end = meta->pending.tail;
  const std::vector<uint8_t> rows = read_pending_rows(index, meta, meta->pending.head);
  meta.unlock();
  if (rows.empty() && extra_row.empty()) return;
  pause_point("seal: rows read");

  SegmentBuilder builder(IndexColumns::of(index)->schema);
  add_pending_rows(builder, rows);
  if (!extra_row.empty()) builder.add(extra_row);
  SegmentList list = read_segment_list(index);
  if (builder.row_count() != 0) {
    FileWriter writer(index);
    const SegmentSummary summary = builder.finish(writer);
    list.segments.push_back(finish_segment(writer, summary));
  }
  pause_point("seal: segment written");
  publish(lock, list, [&](Metapage& changed) { advance_head(changed.pending, end); });
}

uint64_t delete_pending_rows(const SealLock& lock, const std::function<bool(Tid)>& is_dead) {
  LockedMetapage meta(lock.index(), LockedBlock::Mode::Read);
  const uint64_t head = meta->pending.head;
  const std::vector<uint8_t> rows = read_pending_rows(lock.index(), meta, head);
  meta.unlock();
  uint64_t count = 0;
  for_each_row(rows, [&](size_t offset, Bytes row) {
    if (!is_dead(RowReader(row).tid())) return;
    mark_deleted(lock.index(), head + offset);
    ++count;
  });
  return count;
}

}  // namespace winnow

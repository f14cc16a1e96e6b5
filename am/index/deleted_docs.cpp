#include "am/index/deleted_docs.hpp"

#include <zstd.h>

#include "am/pg/recoverable_error.hpp"
#include "am/storage/spare_bytes.hpp"

namespace winnow {
namespace {

size_t bytes_for_bits(DocId bits) { return (size_t{bits} + 7) / 8; }

// The published set and the next, whatever they hold.
size_t room_for_two_sets(DocId doc_count) {
  return 2 * ZSTD_compressBound(bytes_for_bits(doc_count));
}

DocBitmap read_deleted_file(Relation index, const SegmentEntry& entry) {
  if (!entry.deleted_file) return {};
  return DocBitmap::deserialize(read_whole_file(index, entry.deleted_file),
                                entry.summary.doc_count);
}

// Calls visit(doc, bit) on the docs that are not in the file. A set has a bit for each of those.
template <class Visit>
void for_each_bit(const DocBitmap& in_file, DocId doc_count, Visit visit) {
  for (DocId doc = 0, bit = 0; doc < doc_count; ++doc) {
    if (doc % kWindowDocs == 0) check_interrupts();
    if (!in_file.contains(doc)) visit(doc, bit++);
  }
}

std::vector<uint8_t> encode_set(const DocBitmap& deleted, const DocBitmap& in_file,
                                DocId doc_count) {
  std::vector<uint8_t> bits(bytes_for_bits(doc_count - in_file.cardinality()));
  for_each_bit(in_file, doc_count, [&](DocId doc, DocId bit) {
    if (deleted.contains(doc)) bits[bit / 8] |= 1U << (bit % 8);
  });
  std::vector<uint8_t> set(ZSTD_compressBound(bits.size()));
  const size_t size =
      ZSTD_compress(set.data(), set.size(), bits.data(), bits.size(), ZSTD_CLEVEL_DEFAULT);
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();  // the only way for it to fail
  set.resize(size);
  return set;
}

// The result includes the docs of the file.
DocBitmap decode_set(Bytes set, const DocBitmap& in_file, DocId doc_count) {
  std::vector<uint8_t> bits(bytes_for_bits(doc_count - in_file.cardinality()));
  check_stored(ZSTD_decompress(bits.data(), bits.size(), set.data(), set.size()) == bits.size(),
               "a set of deleted docs does not decompress");
  DocBitmap deleted = in_file;
  for_each_bit(in_file, doc_count, [&](DocId doc, DocId bit) {
    if ((bits[bit / 8] >> (bit % 8) & 1) != 0) deleted.add(doc);
  });
  return deleted;
}

bool store_in_place(Relation index, SegmentEntry& entry, const DocBitmap& deleted) {
  const DocId doc_count = entry.summary.doc_count;
  const std::vector<uint8_t> set = encode_set(deleted, read_deleted_file(index, entry), doc_count);
  const std::optional<SpareRange> range = write_spare_bytes(
      index, entry.file, set, entry.deleted_in_place, room_for_two_sets(doc_count));
  if (!range) return false;
  entry.deleted_in_place = *range;
  entry.deleted_count = deleted.cardinality();
  return true;
}

}  // namespace

std::shared_ptr<const DocBitmap> try_read_deleted_docs(Relation index, const SegmentEntry& entry) {
  if (entry.deleted_count == 0) return nullptr;
  auto deleted = std::make_shared<DocBitmap>(read_deleted_file(index, entry));
  if (!entry.deleted_in_place.empty()) {
    const auto set = read_spare_bytes(index, entry.file, entry.deleted_in_place);
    if (!set) return nullptr;
    *deleted = decode_set(*set, *deleted, entry.summary.doc_count);
  }
  check_stored(deleted->cardinality() == entry.deleted_count, "deleted docs are miscounted");
  return deleted;
}

std::shared_ptr<const DocBitmap> read_deleted_docs(Relation index, const SegmentEntry& entry) {
  auto deleted = try_read_deleted_docs(index, entry);
  check_stored(deleted || entry.deleted_count == 0, "a set of deleted docs is damaged");
  return deleted;
}

SegmentEntry with_deleted_file(Relation index, SegmentEntry entry, const DocBitmap& deleted) {
  entry.deleted_file = write_whole_file(index, deleted.serialize());
  entry.deleted_count = deleted.cardinality();
  entry.deleted_in_place = {};
  return entry;
}

SegmentEntry with_deleted_docs(Relation index, const SegmentEntry& entry,
                               const DocBitmap& deleted) {
  SegmentEntry changed = entry;
  const auto full =
      catch_recoverable<DiskFull>([&] { changed = with_deleted_file(index, entry, deleted); });
  if (full && !store_in_place(index, changed, deleted)) throw_recoverable(*full);
  return changed;
}

SegmentEntry finish_segment(FileWriter& writer, const SegmentSummary& summary) {
  return {writer.finish(room_for_two_sets(summary.doc_count)), summary};
}

}  // namespace winnow

#include "am/index/deleted_docs.hpp"

#include "am/pg/recoverable_error.hpp"
#include "am/storage/spare_bytes.hpp"

namespace winnow {
namespace {

// Adds to `sum` those of `docs` that `except`, which may be null, lacks.
void add_docs(DocBitmap& sum, const DocBitmap& docs, const DocBitmap* except, DocId doc_count) {
  Window window;
  for (DocId start = 0; start < doc_count; start += kWindowDocs) {
    check_interrupts();
    docs.read(start, window);
    window.for_each([&](DocId doc) {
      if (except == nullptr || !except->contains(doc)) sum.add(doc);
    });
  }
}

// The spare bytes are a log of sets. It is only appended to, past the end that the list names, so
// neither a crash nor a reader of an older list can meet half of a set.
bool append_to_log(Relation index, SegmentEntry& entry, const DocBitmap& deleted) {
  DocBitmap added;
  add_docs(added, deleted, read_deleted_docs(index, entry).get(), entry.summary.doc_count);
  const std::vector<uint8_t> set = added.serialize();
  ByteWriter record;
  record.put_string(text_of(set));
  record.put(crc32c(set));
  if (!write_spare_bytes(index, entry.file, entry.deleted_log.end, record.bytes())) return false;
  entry.deleted_log.end += record.size();
  entry.deleted_count = deleted.cardinality();
  return true;
}

void add_logged_docs(DocBitmap& sum, Relation index, const SegmentEntry& entry) {
  const DocId doc_count = entry.summary.doc_count;
  const std::vector<uint8_t> log =
      read_spare_bytes(index, entry.file, entry.deleted_log.first, entry.deleted_log.end);
  for (ByteReader in(log); !in.at_end();) {
    const Bytes set = bytes_of(in.get_string());
    check_stored(in.get<uint32_t>() == crc32c(set), "a set of deleted docs is damaged");
    add_docs(sum, DocBitmap::deserialize(set, doc_count), nullptr, doc_count);
  }
}

}  // namespace

std::shared_ptr<const DocBitmap> read_deleted_docs(Relation index, const SegmentEntry& entry) {
  if (entry.deleted_count == 0) return nullptr;
  auto deleted = std::make_shared<DocBitmap>();
  if (entry.deleted_file) {
    *deleted =
        DocBitmap::deserialize(read_whole_file(index, entry.deleted_file), entry.summary.doc_count);
  }
  add_logged_docs(*deleted, index, entry);
  check_stored(deleted->cardinality() == entry.deleted_count, "deleted docs are miscounted");
  return deleted;
}

SegmentEntry with_deleted_file(Relation index, SegmentEntry entry, const DocBitmap& deleted) {
  entry.deleted_file = write_whole_file(index, deleted.serialize());
  entry.deleted_count = deleted.cardinality();
  entry.deleted_log.first = entry.deleted_log.end;
  return entry;
}

SegmentEntry with_deleted_docs(Relation index, const SegmentEntry& entry,
                               const DocBitmap& deleted) {
  SegmentEntry changed = entry;
  const auto full =
      catch_recoverable<DiskFull>([&] { changed = with_deleted_file(index, entry, deleted); });
  if (full && !append_to_log(index, changed, deleted)) throw_recoverable(*full);
  return changed;
}

// Roaring takes two bytes a doc, but no more than a bit for each in a group of 65,536.
SegmentEntry finish_segment(FileWriter& writer, const SegmentSummary& summary) {
  constexpr size_t kGroupDocs = 65536;
  constexpr size_t kHeaderBytes = 32;
  const size_t groups = summary.doc_count / kGroupDocs;
  const size_t last_group = std::min(summary.doc_count % kGroupDocs * 2, kGroupDocs / 8);
  return {writer.finish(groups * (kGroupDocs / 8 + kHeaderBytes) + last_group + kHeaderBytes),
          summary};
}

}  // namespace winnow

#include "am/segment/segment.hpp"

#include <cstring>

#include "text/index/posting_writer.hpp"

namespace winnow {
namespace {

// The root page has this, and then the run of the top. Segments of several versions may one day
// share an index.
struct RootHeader {
  static constexpr uint32_t kMagic = 0x67655357;  // "WSeg"
  static constexpr uint16_t kVersion = 1;

  uint32_t magic = kMagic;
  uint16_t version = kVersion;
  uint16_t complement = UINT16_MAX - kVersion;  // tells another version from damage
};
static_assert(sizeof(RootHeader) == 8);

Run read_root(PageSource& pages, PageNo root) {
  UnitReader units(pages);
  ByteReader in(units.at(Address(root, 0)));
  const auto header = in.get<RootHeader>();
  check_stored(
      header.magic == RootHeader::kMagic && header.version + header.complement == UINT16_MAX,
      "a segment's root page is not one");
  if (header.version != RootHeader::kVersion) {
    throw Error(Error::Kind::Unsupported,
                "a segment has format version " + std::to_string(header.version) +
                    ", but this pg_winnow reads version " + std::to_string(RootHeader::kVersion),
                "Install the pg_winnow that wrote the index, or REINDEX it.");
  }
  return Run::read(in);
}

uint8_t code_of(FieldSpec field) {
  return static_cast<uint8_t>(field.kind) << 2 | static_cast<uint8_t>(posting_detail(field));
}

}  // namespace

PostingDetail posting_detail(FieldSpec field) {
  if (field.kind != FieldKind::Text) return PostingDetail::Docs;
  return field.positions ? PostingDetail::Positions : PostingDetail::Frequencies;
}

void SegmentTop::add_field(const Field& field, SegmentStreams& streams) {
  ByteWriter out;
  if (field.column) field.column->write(out);
  if (field.terms) field.terms->write(out);
  fields.push_back({append_run(streams.general, out.bytes())});
}

SegmentSummary SegmentTop::write(SegmentStreams& streams, Tid first_tid, Tid last_tid) const {
  ByteWriter top;
  top.put_varint(doc_count);
  top.put_varint(fields.size());
  directory.write(top);
  for (size_t i = 0; i < fields.size(); ++i) {
    top.put_byte(code_of(schema[i]));
    fields[i].run.write(top);
  }

  ByteWriter root;
  const RootHeader header;
  memcpy(root.extend(sizeof header), &header, sizeof header);  // g++ 12 wrongly warns of put()
  append_run(streams.general, top.bytes()).write(root);
  streams.flush();
  const PageNo page = streams.pages->allocate();
  streams.pages->write(page, root.bytes());
  return {page, doc_count, first_tid, last_tid};
}

std::shared_ptr<const SegmentTop> SegmentTop::read(PageSource& pages, PageNo root,
                                                   const Schema& schema) {
  RunReader reader(pages);
  ByteReader in(reader.read(read_root(pages, root)));
  auto top = std::make_shared<SegmentTop>();
  top->schema = schema;
  top->doc_count = in.get_varint32();
  check_stored(top->doc_count > 0 && top->doc_count <= kMaxSegmentDocs,
               "a segment has no valid size");
  check_stored(in.get_varint() == schema.size(), "a segment's columns are not its index's");
  top->directory = PageDirectoryTop::read(in, top->doc_count);
  for (const FieldSpec spec : schema) {
    check_stored(in.get_byte() == code_of(spec), "a segment's columns are not its index's");
    top->fields.push_back({Run::read(in)});
  }
  check_stored(in.at_end(), "a segment's top is too long");
  return top;
}

const SegmentTop::Field& SegmentTop::read_field(FieldId id, PageSource& pages) const {
  const FieldSpec spec = schema[id];
  RunReader reader(pages);
  ByteReader in(reader.read(fields[id].run));
  auto field = std::make_unique<Field>();
  if (spec.kind == FieldKind::Integer || spec.kind == FieldKind::Keyword) {
    field->column = ColumnTop::read(in, doc_count);
  }
  if (spec.kind != FieldKind::Integer) {
    field->terms = TermFieldTop::read(in, posting_detail(spec), doc_count);
  }
  check_stored(in.at_end(), "a field's top is too long");
  fields[id].field = std::move(field);
  return *fields[id].field;
}

size_t SegmentTop::memory_used() const {
  constexpr size_t kGrowthOnReading = 5;  // 3 to 7 for the benchmark's columns
  size_t bytes = sizeof *this + directory.memory_used();
  for (const StoredField& stored : fields) {
    bytes += sizeof stored + sizeof(Field) + stored.run.size * kGrowthOnReading;
  }
  return bytes;
}

}  // namespace winnow

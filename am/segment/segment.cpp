#include "am/segment/segment.hpp"

#include "text/index/posting_writer.hpp"

namespace winnow {
namespace {

// The root page is this number and then either the top, or the address of a blob that holds it.
enum class RootMagic : uint32_t { TopFollows = 0x31474553, AddressFollows = 0x32474553 };

uint8_t code_of(FieldSpec field) {
  return static_cast<uint8_t>(field.kind) << 2 | static_cast<uint8_t>(posting_detail(field));
}

SegmentTop::Field read_field(ByteReader& in, FieldSpec spec, DocId doc_count) {
  check_stored(in.get_byte() == code_of(spec), "a segment's columns are not its index's");
  SegmentTop::Field field;
  if (spec.kind == FieldKind::Integer || spec.kind == FieldKind::Keyword) {
    field.column = ColumnTop::read(in, doc_count);
  }
  if (spec.kind != FieldKind::Integer) {
    field.terms = TermFieldTop::read(in, posting_detail(spec), doc_count);
  }
  return field;
}

}  // namespace

PostingDetail posting_detail(FieldSpec field) {
  if (field.kind != FieldKind::Text) return PostingDetail::Docs;
  return field.positions ? PostingDetail::Positions : PostingDetail::Frequencies;
}

SegmentSummary SegmentTop::write(SegmentStreams& streams, Tid first_tid, Tid last_tid) const {
  ByteWriter top;
  top.put_varint(doc_count);
  top.put_varint(fields.size());
  directory.write(top);
  for (size_t i = 0; i < fields.size(); ++i) {
    top.put_byte(code_of(schema[i]));
    if (fields[i].column) fields[i].column->write(top);
    if (fields[i].terms) fields[i].terms->write(top);
  }

  ByteWriter root;
  if (sizeof(RootMagic) + top.size() <= kPageBytes) {
    root.put(RootMagic::TopFollows);
    root.put_bytes(top.bytes());
  } else {
    root.put(RootMagic::AddressFollows);
    root.put_varint(write_blob(streams.general, top.bytes()).value());
  }
  streams.flush();
  const PageNo page = streams.pages->allocate();
  streams.pages->write(page, root.bytes());
  return {page, doc_count, first_tid, last_tid};
}

std::shared_ptr<const SegmentTop> SegmentTop::read(PageSource& pages, PageNo root,
                                                   const Schema& schema) {
  UnitReader units(pages);
  ByteReader in(units.at(Address(root, 0)));
  std::vector<uint8_t> blob;
  if (const auto magic = in.get<RootMagic>(); magic != RootMagic::TopFollows) {
    check_stored(magic == RootMagic::AddressFollows, "a segment's root page is not one");
    blob = read_blob(units, Address(in.get_varint()));
    in = ByteReader(blob);
  }

  auto top = std::make_shared<SegmentTop>();
  top->schema = schema;
  top->doc_count = in.get_varint32();
  check_stored(top->doc_count > 0 && top->doc_count <= kMaxSegmentDocs,
               "a segment has no valid size");
  check_stored(in.get_varint() == schema.size(), "a segment's columns are not its index's");
  top->directory = PageDirectoryTop::read(in, top->doc_count);
  for (const FieldSpec spec : schema) top->fields.push_back(read_field(in, spec, top->doc_count));
  return top;
}

size_t SegmentTop::memory_used() const {
  size_t bytes = sizeof *this + directory.memory_used() + fields.capacity() * sizeof(Field);
  for (const Field& field : fields) {
    if (field.column) bytes += field.column->memory_used();
    if (field.terms) bytes += field.terms->memory_used();
  }
  return bytes;
}

}  // namespace winnow

#include "am/segment/segment.hpp"

#include "am/segment/field.hpp"
#include "am/segment/root.hpp"
#include "am/segment/section.hpp"

namespace winnow {
namespace {

size_t field_bytes = 0;

struct Root {
  uint16_t version;
  Run top;
};

Root read_root(PageSource& pages, PageNo root) {
  UnitReader units(pages);
  ByteReader in(units.at(Address(root, 0)));
  const auto header = in.get<RootHeader>();
  check_stored(
      header.magic == RootHeader::kMagic && header.version + header.complement == UINT16_MAX,
      "a segment's root page is not one");
  if (header.version < RootHeader::kFirstVersion || header.version > RootHeader::kVersion) {
    throw Error(Error::Kind::Unsupported,
                "a segment has format version " + std::to_string(header.version) +
                    ", but this pg_winnow reads up to " + std::to_string(RootHeader::kVersion),
                "Install the pg_winnow that wrote the index, or REINDEX it.");
  }
  return {header.version, Run::read(in)};
}

void finish_top(ByteReader& in, uint16_t version, const char* owner) {
  check_stored(in.at_end() || version > RootHeader::kFirstVersion, "a segment's top is too long");
  skip_sections(in, owner);
}

}  // namespace

std::shared_ptr<const SegmentTop> SegmentTop::read(PageSource& pages, PageNo root,
                                                   const Schema& schema) {
  const auto [version, run] = read_root(pages, root);
  RunReader reader(pages);
  ByteReader in(reader.read(run));
  auto top = std::make_shared<SegmentTop>();
  top->schema = schema;
  top->version = version;
  top->doc_count = in.get_varint32();
  check_stored(top->doc_count > 0 && top->doc_count <= kMaxSegmentDocs,
               "a segment has no valid size");
  check_stored(in.get_varint() == schema.size(), "a segment's columns are not its index's");
  top->directory = PageDirectoryTop::read(in, top->doc_count);
  for (const FieldSpec spec : schema) {
    check_stored(in.get_byte() == type_code(spec), "a segment's columns are not its index's");
    top->fields.push_back({Run::read(in)});
  }
  finish_top(in, version, "a segment");
  return top;
}

SegmentTop::~SegmentTop() {
  for (const StoredField& stored : fields) {
    if (stored.field) field_bytes -= stored.field->memory_used();
  }
}

const FieldTop& SegmentTop::read_field(FieldId id, PageSource& pages) const {
  RunReader reader(pages);
  ByteReader in(reader.read(fields[id].run));
  std::unique_ptr<FieldTop> field = methods_of(schema[id]).read(in, schema[id], doc_count);
  finish_top(in, version, "a field of a segment");
  if (field->terms) field->terms->is_first_format = version == RootHeader::kFirstVersion;
  field_bytes += field->memory_used();
  fields[id].field = std::move(field);
  return *fields[id].field;
}

size_t SegmentTop::memory_used() const {
  return sizeof *this + directory.memory_used() + schema.capacity() * sizeof(FieldSpec) +
         fields.capacity() * sizeof(StoredField);
}

size_t memory_of_field_tops() { return field_bytes; }

// The page of a deleted doc may have been truncated away.
bool Segment::analyze(FieldId field, DocId doc, AnalyzedText& out) const {
  if (rows_ == nullptr || (deleted_ && deleted_->contains(doc))) return false;
  return rows_->analyze(field, directory().tid(doc), out);
}

}  // namespace winnow

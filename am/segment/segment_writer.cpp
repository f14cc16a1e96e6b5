#include "am/segment/segment_writer.hpp"

#include <cstring>

#include "am/segment/root.hpp"

namespace winnow {

void SegmentWriter::add_field(FieldSpec spec, TopBytes top) {
  is_first_version_ &= top.sections.size() == 0 && !traits_of(spec.kind).has_terms;
  top.parts.put_bytes(top.sections.bytes());
  ++field_count_;
  fields_.put_byte(type_code(spec));
  append_run(streams_.general, top.parts.bytes()).write(fields_);
}

PageNo SegmentWriter::finish(const PageDirectoryTop& directory, Bytes sections) {
  ByteWriter top;
  top.put_varint(directory.doc_count);
  top.put_varint(field_count_);
  directory.write(top);
  top.put_bytes(fields_.bytes());
  top.put_bytes(sections);
  is_first_version_ &= sections.empty();

  ByteWriter root;
  const RootHeader header{.version =
                              is_first_version_ ? RootHeader::kFirstVersion : RootHeader::kVersion};
  memcpy(root.extend(sizeof header), &header, sizeof header);  // g++ 12 wrongly warns of put()
  append_run(streams_.general, top.bytes()).write(root);
  streams_.flush();
  const PageNo page = streams_.pages->allocate();
  streams_.pages->write(page, root.bytes());
  return page;
}

}  // namespace winnow

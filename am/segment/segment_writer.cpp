#include "am/segment/segment_writer.hpp"

#include <cstring>

#include "am/segment/root.hpp"

namespace winnow {

void SegmentWriter::add_field(FieldSpec spec, Bytes top) {
  ++field_count_;
  fields_.put_byte(type_code(spec));
  append_run(streams_.general, top).write(fields_);
}

PageNo SegmentWriter::finish(const PageDirectoryTop& directory) {
  ByteWriter top;
  top.put_varint(directory.doc_count);
  top.put_varint(field_count_);
  directory.write(top);
  top.put_bytes(fields_.bytes());

  ByteWriter root;
  const RootHeader header;
  memcpy(root.extend(sizeof header), &header, sizeof header);  // g++ 12 wrongly warns of put()
  append_run(streams_.general, top.bytes()).write(root);
  streams_.flush();
  const PageNo page = streams_.pages->allocate();
  streams_.pages->write(page, root.bytes());
  return page;
}

}  // namespace winnow

#include "am/segment/section.hpp"

#include <string>

namespace winnow {

void Section::write(ByteWriter& out) const {
  out.put_varint(static_cast<uint32_t>(tag));
  out.put_string(text_of(contents));
}

Section Section::read(ByteReader& in) {
  return {SectionTag{in.get_varint32()}, bytes_of(in.get_string())};
}

void Section::skip(const char* owner) const {
  const uint32_t number = static_cast<uint32_t>(tag) / 2;
  if (tag == optional_section(number)) return;
  throw Error(Error::Kind::Unsupported,
              std::string(owner) + " requires section " + std::to_string(number) +
                  ", which this pg_winnow does not read",
              "Install the pg_winnow that wrote the index, or REINDEX it.");
}

void skip_sections(ByteReader& in, const char* owner) {
  while (!in.at_end()) Section::read(in).skip(owner);
}

}  // namespace winnow

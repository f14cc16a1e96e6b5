// Tagged data at the end of a stored structure, by which a later version can add to it. The rules
// for a new section are in docs/format.md.
#pragma once

#include "columnar/byte_stream.hpp"

namespace winnow {

// Each structure numbers its own, and never uses a number again.
enum class SectionTag : uint32_t {};

// A version that does not know it passes over it, and leaves it out of whatever it writes.
constexpr SectionTag optional_section(uint32_t number) { return SectionTag{2 * number}; }
// A version that does not know it refuses the structure.
constexpr SectionTag required_section(uint32_t number) { return SectionTag{2 * number + 1}; }

struct Section {
  void write(ByteWriter& out) const;
  static Section read(ByteReader& in);

  // For a tag that the reader does not know. Throws Unsupported, naming `owner`, if it is required.
  void skip(const char* owner) const;

  SectionTag tag;
  Bytes contents;
};

// The same for all the sections that are left.
void skip_sections(ByteReader& in, const char* owner);

}  // namespace winnow

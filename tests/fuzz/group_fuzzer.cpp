// Reads a damaged column group: the input is a list of changes to the bytes of a sound one.
#include <string>

#include "tests/unit/table/memory_group.hpp"

namespace winnow {
namespace {

std::vector<uint8_t> sound_group() {
  constexpr uint8_t kIntegerBytes[] = {8, 4, 0, 0, 0};
  GroupBuilder builder(kIntegerBytes);
  for (int64_t row = 0; row < 300; ++row) {
    builder.add_integer(0, row == 7 ? INT64_MAX : row * row % 97);
    builder.add_integer(1, row * 1000);
    builder.add_string(2, bytes_of(std::string(40, 'a') + std::to_string(row)));
    builder.add_string(3, bytes_of(std::to_string(row % 11)));
    builder.add_null(4);
    builder.end_row();
  }
  MemoryGroup group;
  group.store(builder);
  return group.bytes;
}

}  // namespace
}  // namespace winnow

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const std::vector<uint8_t> sound = winnow::sound_group();
  winnow::MemoryGroup group;
  group.bytes = sound;
  for (size_t i = 0; i + 3 <= size; i += 3) {
    const size_t at = (data[i] | (data[i + 1] & 0x7FU) << 8) % group.bytes.size();
    if ((data[i + 1] & 0x80) != 0) {
      group.bytes.insert(group.bytes.begin() + static_cast<ptrdiff_t>(at), data[i + 2]);
    } else {
      group.bytes[at] = data[i + 2];
    }
  }
  try {
    group.read_everything();
  } catch (const winnow::Error&) {
    // Refusing the bytes is right.
  }
  return 0;
}

// A copy of a file with some bytes changed at random.
#pragma once

#include <random>
#include <vector>

#include "columnar/page.hpp"

namespace winnow {

inline void copy_with_damage(MemoryFile& from, MemoryFile& to, std::mt19937_64& random) {
  for (size_t number = 0; number < from.page_count(); ++number) {
    const Page page = from.read(static_cast<PageNo>(number));
    std::vector<uint8_t> bytes(page.bytes().begin(), page.bytes().end());
    for (int i = 0; i < 8; ++i) {
      bytes[random() % (size_t{16} << i) % bytes.size()] = static_cast<uint8_t>(random());
    }
    to.write(to.allocate(), bytes);
  }
}

}  // namespace winnow

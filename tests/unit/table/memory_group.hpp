// A column group in memory, for the unit tests and the fuzzer.
#pragma once

#include <algorithm>

#include "am/table/group_builder.hpp"
#include "am/table/group_reader.hpp"

namespace winnow {

class MemoryGroup final : public GroupSource, public GroupBuilder::Dictionaries {
 public:
  void read(size_t offset, std::span<uint8_t> out) override {
    check_stored(offset + out.size() <= bytes.size(), "a chunk is missing");
    std::copy_n(bytes.data() + offset, out.size(), out.data());
  }
  FrameDictionary& dictionary(const DictionaryName&) override { return dictionary_; }

  // Every other column has a dictionary.
  GroupBuilder::Dictionary for_column(uint32_t column, size_t) override {
    if (column % 2 == 0) return {};
    return {{{1, 1}, 64}, &dictionary_};
  }

  void store(const GroupBuilder& builder) {
    const ByteWriter encoded = builder.encode(*this);
    bytes.assign(encoded.bytes().begin(), encoded.bytes().end());
  }

  // Returns a sum of all that it read.
  uint64_t read_everything() {
    GroupReader reader(*this);
    uint64_t sum = 0;
    for (uint32_t column = 0; column < reader.columns(); ++column) {
      for (uint32_t row = 0; row < reader.rows(); ++row) {
        if (row == reader.rows() / 2) reader.trim();
        if (reader.holds_integers(column)) {
          sum += static_cast<uint64_t>(reader.integer(*this, column, row).value_or(0));
        } else if (const auto string = reader.string(*this, column, row)) {
          sum += string->empty() ? 0 : string->front() + string->back();
        }
      }
    }
    return sum;
  }

  std::vector<uint8_t> bytes;

 private:
  FrameDictionary dictionary_{std::vector<uint8_t>(64, 'a')};
};

}  // namespace winnow

// A hash set of byte strings that lies in two flat arrays, so that a file can hold it as it is.
#pragma once

#include <string_view>
#include <vector>

#include "columnar/byte_stream.hpp"

namespace winnow {

class TermSet {
 public:
  // Its owner must keep it below this size.
  static constexpr size_t kMaxBytes = size_t{1} << 30;

  void add(std::string_view term);
  bool contains(std::string_view term) const { return slots_[slot_of(term)] != 0; }

  size_t size() const { return size_; }
  size_t memory_used() const { return terms_.size() + slots_.size() * sizeof(uint32_t); }

  // In the order of their adding.
  template <class Visit>
  void for_each(Visit visit) const {
    for (ByteReader in(terms_); !in.at_end();) visit(in.get_string());
  }

  void fields(auto& visit) { visit(size_, terms_, slots_); }

 private:
  size_t first_slot_of(std::string_view term) const {
    return std::hash<std::string_view>()(term) & (slots_.size() - 1);
  }
  size_t slot_of(std::string_view term) const;
  void grow();

  size_t size_ = 0;
  std::vector<uint8_t> terms_;                                // each after its length
  std::vector<uint32_t> slots_ = std::vector<uint32_t>(256);  // a place in terms_ plus 1, or 0
};

}  // namespace winnow

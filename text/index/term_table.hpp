// Numbers distinct terms in order of first appearance.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace winnow {

class TermTable {
 public:
  uint32_t intern(std::string_view term);

  uint32_t size() const { return static_cast<uint32_t>(starts_.size() - 1); }
  std::string_view term(uint32_t number) const {
    return {bytes_.data() + starts_[number], starts_[number + 1] - starts_[number]};
  }

  // The numbers, in the byte order of their terms. No term may be added afterwards.
  std::vector<uint32_t> sort();

  size_t memory_needed() const;

 private:
  // Most terms fit in `head` whole, so that finding one touches a single cache line.
  struct Slot {
    uint64_t head;  // the first eight bytes, padded with zeros
    uint32_t size;
    uint32_t number;  // plus one; 0 in a free slot
  };

  Slot& slot_for(std::string_view term, uint64_t head);
  void grow();

  std::vector<Slot> slots_;
  std::vector<char> bytes_;
  std::vector<size_t> starts_{0};
};

}  // namespace winnow

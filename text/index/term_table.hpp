// Numbers distinct terms in order of first appearance.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "columnar/byte_stream.hpp"
#include "text/analysis/scattered_array.hpp"

namespace winnow {

// The table is far larger than the processor's caches, so a term is sought in two steps, and the
// caller takes the first for many terms before the second for any.
class TermTable {
 public:
  static constexpr size_t kPaddingBytes = 12;

  // Most terms fit whole, so that finding one touches a single cache line.
  struct Key {
    uint64_t head;  // the first eight bytes, padded with zeros
    uint32_t rest;  // the next three and the size; for a longer term, a hash and kLong
    uint32_t hash;
  };

  // Starts to fetch the term's slot. `is_padded` says that kPaddingBytes can be read after it.
  Key prepare(std::string_view term, bool is_padded) const {
    const Key key = is_padded && term.size() <= kShortBytes
                        ? short_key(bytes_of(term).data(), term.size())
                        : key_of(term);
    __builtin_prefetch(&slots_[key.hash & (slots_.size() - 1)]);
    return key;
  }

  uint32_t intern(std::string_view term, Key key) {
    const Slot& slot = slots_[key.hash & (slots_.size() - 1)];
    if (slot.head == key.head && slot.rest == key.rest && key.rest < kLong) return slot.number;
    return search_or_add(term, key);
  }

  uint32_t size() const { return static_cast<uint32_t>(starts_.size() - 1); }
  std::string_view term(uint32_t number) const {
    return {bytes_.data() + starts_[number], starts_[number + 1] - starts_[number]};
  }

  void prefetch_place(uint32_t number) const { __builtin_prefetch(&starts_[number]); }

  // The numbers, in the byte order of their terms. No term may be added afterwards.
  std::vector<uint32_t> sort();

  size_t memory_needed() const;

 private:
  static constexpr size_t kShortBytes = 11;
  static constexpr uint32_t kLong = 0x80000000;
  static constexpr uint32_t kFree = 0x7F000000;  // the size that no short term has

  struct Slot {
    uint64_t head = 0;
    uint32_t rest = kFree;
    uint32_t number = 0;
  };

  static Key short_key(const uint8_t* bytes, size_t size) {
    static constexpr uint8_t kMasks[kShortBytes + kPaddingBytes] = {255, 255, 255, 255, 255, 255,
                                                                    255, 255, 255, 255, 255};
    const uint8_t* const mask = &kMasks[kShortBytes - size];
    const uint64_t head = load_unaligned<uint64_t>(bytes) & load_unaligned<uint64_t>(mask);
    const uint32_t rest =
        (load_unaligned<uint32_t>(bytes + 8) & load_unaligned<uint32_t>(mask + 8)) |
        static_cast<uint32_t>(size) << 24;
    const uint64_t mixed = (head + rest * 0xC2B2AE3D27D4EB4F) * 0x9E3779B97F4A7C15;
    return {head, rest, static_cast<uint32_t>((mixed ^ mixed >> 32) * 0x9E3779B97F4A7C15 >> 32)};
  }

  static Key key_of(std::string_view term);
  Slot& slot_for(std::string_view text, Key key);
  uint32_t search_or_add(std::string_view term, Key key);
  void grow();

  ScatteredArray<Slot> slots_ = ScatteredArray<Slot>(64);
  std::vector<char> bytes_;
  std::vector<size_t> starts_{0};
};

}  // namespace winnow

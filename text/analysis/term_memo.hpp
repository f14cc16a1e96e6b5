// Remembers the term that a word became, so that few words are folded and stemmed twice.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>

#include "text/analysis/scattered_array.hpp"

namespace winnow {

// A flat table of at most kMaxBytes. A word has two slots: it enters the second, and moves to the
// first when it is seen again, so that a run of rare words does not evict the common ones.
template <size_t kWordBytes, size_t kMaxBytes>
class TermMemo {
 public:
  using Key = std::array<uint64_t, kWordBytes / 8>;  // the word, padded with zeros

  struct alignas(2 * kWordBytes) Entry {
    std::array<char, kWordBytes - 1> term;
    uint8_t size;  // 0 for a stop word
    Key key;
  };

  struct Lookup {
    Key key;
    uint32_t hash;
    bool fits;
  };

  // Starts to fetch the word's slots. `readable` bytes can be read from the word's start.
  void prepare(std::string_view word, size_t readable, Lookup& lookup) const {
    lookup.fits = word.size() < kWordBytes;
    if (!lookup.fits) return;
    Key bytes{};
    if (readable >= kWordBytes) {
      std::memcpy(bytes.data(), word.data(), sizeof bytes);
    } else {
      word.copy(reinterpret_cast<char*>(bytes.data()), kWordBytes);
    }
    Key mask;
    std::memcpy(mask.data(), &kMasks[kWordBytes - word.size()], sizeof mask);
    uint64_t mixed = 0;
    for (size_t i = 0; i < bytes.size(); ++i) {
      lookup.key[i] = bytes[i] & mask[i];
      mixed = mixed * 0xC2B2AE3D27D4EB4F + lookup.key[i];
    }
    lookup.hash = static_cast<uint32_t>((mixed ^ (mixed >> 32)) * 0x9E3779B97F4A7C15 >> 40);
    __builtin_prefetch(&entries_[lookup.hash & slot_mask_]);
  }

  const Entry* find(const Lookup& lookup) {
    if (!lookup.fits) return nullptr;
    Entry* const slots = &entries_[lookup.hash & slot_mask_];
    if (are_equal(slots[0].key, lookup.key)) return slots;
    if (!are_equal(slots[1].key, lookup.key)) return nullptr;
    std::swap(slots[0], slots[1]);
    return slots;
  }

  void add(const Lookup& lookup, std::string_view term) {
    if (!lookup.fits || term.size() >= kWordBytes) return;
    if (++added_ > entries_.size() / 2 && entries_.size() < kMaxEntries) {
      entries_ = ScatteredArray<Entry>(entries_.size() * kGrowth);
      slot_mask_ = entries_.size() - 2;
      added_ = 0;
    }
    Entry& entry = entries_[(lookup.hash & slot_mask_) + 1];
    entry.key = lookup.key;
    entry.size = static_cast<uint8_t>(term.copy(entry.term.data(), entry.term.size()));
  }

  size_t memory_used() const { return entries_.size() * sizeof(Entry); }

 private:
  static constexpr size_t kFirstEntries = kMaxBytes / sizeof(Entry) / 256;
  static constexpr size_t kMaxEntries = kMaxBytes / sizeof(Entry);
  static constexpr size_t kGrowth = 4;

  static constexpr std::array<uint8_t, 2 * kWordBytes> kMasks = [] {
    std::array<uint8_t, 2 * kWordBytes> masks{};
    for (size_t i = 0; i < kWordBytes; ++i) masks[i] = 0xFF;
    return masks;
  }();

  static bool are_equal(const Key& a, const Key& b) {
    uint64_t difference = 0;
    for (size_t i = 0; i < a.size(); ++i) difference |= a[i] ^ b[i];
    return difference == 0;
  }

  ScatteredArray<Entry> entries_ = ScatteredArray<Entry>(kFirstEntries);
  size_t slot_mask_ = kFirstEntries - 2;
  size_t added_ = 0;
};

}  // namespace winnow

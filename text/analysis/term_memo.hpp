// Remembers the term that a word became, so that few words are folded and stemmed twice.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>
#include <vector>

namespace winnow {

// A flat table of at most 4 MB. A word has two slots: it enters the second, and moves to the first
// when it is seen again, so that a run of rare words does not evict the common ones.
class TermMemo {
 public:
  static constexpr size_t kMaxWordBytes = 32;
  static constexpr size_t kMaxTermBytes = 31;

  using Key = std::array<uint64_t, kMaxWordBytes / 8>;  // the word, padded with zeros

  struct alignas(64) Entry {
    std::array<char, kMaxTermBytes> term;
    uint8_t size;  // 0 for a stop word
    Key key;
  };

  struct Lookup {
    Key key;
    uint32_t hash;
    bool fits;
  };

  // `is_padded` says that kMaxWordBytes can be read from the word's start.
  void prepare(std::string_view word, bool is_padded, Lookup& lookup) const {
    lookup.fits = word.size() <= kMaxWordBytes;
    if (!lookup.fits) return;
    Key& key = lookup.key;
    if (is_padded) {
      Key bytes;
      Key mask;
      std::memcpy(bytes.data(), word.data(), sizeof bytes);
      std::memcpy(mask.data(), &kMasks[kMaxWordBytes - word.size()], sizeof mask);
      key = {bytes[0] & mask[0], bytes[1] & mask[1], bytes[2] & mask[2], bytes[3] & mask[3]};
    } else {
      key = {};
      word.copy(reinterpret_cast<char*>(key.data()), kMaxWordBytes);
    }
    const uint64_t mixed = key[0] ^ ((key[1] + key[2] * 31 + key[3] * 961) * 0xC2B2AE3D27D4EB4F);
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
    if (!lookup.fits || term.size() > kMaxTermBytes) return;
    if (++added_ > entries_.size() / 2 && entries_.size() < kMaxEntries) {
      entries_ = std::vector<Entry>(entries_.size() * kGrowth);
      slot_mask_ = entries_.size() - 2;
      added_ = 0;
    }
    Entry& entry = entries_[(lookup.hash & slot_mask_) + 1];
    entry.key = lookup.key;
    entry.size = static_cast<uint8_t>(term.copy(entry.term.data(), kMaxTermBytes));
  }

 private:
  static constexpr size_t kFirstEntries = 256;
  static constexpr size_t kMaxEntries = 65536;
  static constexpr size_t kGrowth = 4;

  static constexpr std::array<uint8_t, 2 * kMaxWordBytes> kMasks = [] {
    std::array<uint8_t, 2 * kMaxWordBytes> masks{};
    for (size_t i = 0; i < kMaxWordBytes; ++i) masks[i] = 0xFF;
    return masks;
  }();

  static bool are_equal(const Key& a, const Key& b) {
    return ((a[0] ^ b[0]) | (a[1] ^ b[1]) | (a[2] ^ b[2]) | (a[3] ^ b[3])) == 0;
  }

  std::vector<Entry> entries_ = std::vector<Entry>(kFirstEntries);
  size_t slot_mask_ = kFirstEntries - 2;
  size_t added_ = 0;
};

}  // namespace winnow

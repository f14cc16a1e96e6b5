// Remembers the term that a word became, so that few words are folded and stemmed twice.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>
#include <vector>

namespace winnow {

// A flat table of at most 2 MB. A word has two slots: it enters the second, and moves to the first
// when it is seen again, so that a run of rare words does not evict the common ones.
class TermMemo {
 public:
  static constexpr size_t kMaxWordBytes = 32;
  static constexpr size_t kMaxTermBytes = 31;

  using Key = std::array<uint64_t, kMaxWordBytes / 8>;  // the word, padded with zeros

  struct alignas(64) Entry {
    Key key;
    std::array<char, kMaxTermBytes> term;
    uint8_t size;  // 0 for a stop word
  };

  // `is_padded` says that kMaxWordBytes can be read from the word's start.
  static Key key_of(std::string_view word, bool is_padded) {
    Key key{};
    if (!is_padded) {
      std::memcpy(key.data(), word.data(), word.size());
      return key;
    }
    Key mask;
    std::memcpy(key.data(), word.data(), sizeof key);
    std::memcpy(mask.data(), &kMasks[kMaxWordBytes - word.size()], sizeof mask);
    return {key[0] & mask[0], key[1] & mask[1], key[2] & mask[2], key[3] & mask[3]};
  }

  const Entry* find(const Key& key) {
    Entry* const slots = slots_of(key);
    if (are_equal(slots[0].key, key)) return slots;
    if (!are_equal(slots[1].key, key)) return nullptr;
    std::swap(slots[0], slots[1]);
    return slots;
  }

  void add(const Key& key, std::string_view term) {
    if (term.size() > kMaxTermBytes) return;
    if (++added_ > entries_.size() / 2 && entries_.size() < kMaxEntries) {
      entries_ = std::vector<Entry>(entries_.size() * kGrowth);
      slot_mask_ = entries_.size() - 2;
      added_ = 0;
    }
    Entry& entry = slots_of(key)[1];
    entry.key = key;
    entry.size = static_cast<uint8_t>(term.copy(entry.term.data(), kMaxTermBytes));
  }

 private:
  static constexpr size_t kFirstEntries = 128;
  static constexpr size_t kMaxEntries = 32768;
  static constexpr size_t kGrowth = 4;

  static constexpr std::array<uint8_t, 2 * kMaxWordBytes> kMasks = [] {
    std::array<uint8_t, 2 * kMaxWordBytes> masks{};
    for (size_t i = 0; i < kMaxWordBytes; ++i) masks[i] = 0xFF;
    return masks;
  }();

  static bool are_equal(const Key& a, const Key& b) {
    return ((a[0] ^ b[0]) | (a[1] ^ b[1]) | (a[2] ^ b[2]) | (a[3] ^ b[3])) == 0;
  }

  Entry* slots_of(const Key& key) {
    uint64_t hash = key[0] ^ ((key[1] + key[2] * 31 + key[3] * 961) * 0xC2B2AE3D27D4EB4F);
    hash = (hash ^ (hash >> 32)) * 0x9E3779B97F4A7C15;
    return &entries_[(hash >> 40) & slot_mask_];
  }

  std::vector<Entry> entries_ = std::vector<Entry>(kFirstEntries);
  size_t slot_mask_ = kFirstEntries - 2;
  size_t added_ = 0;
};

}  // namespace winnow

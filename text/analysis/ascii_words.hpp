// Unicode's word boundaries for ASCII, found 64 bytes at a time.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace winnow {

class AsciiWords {
 public:
  explicit AsciiWords(std::string_view text) : text_(text) { load_block(); }

  // Empty after the last word.
  std::string_view next() {
    for (;;) {
      const size_t begin = next_edge();
      if (begin == text_.size()) return {};
      others_seen_ = 0;
      size_t end = next_edge();
      while (is_joiner(end)) {
        next_edge();
        end = next_edge();
        others_seen_ = 1;
      }
      const std::string_view word(text_.data() + begin, end - begin);
      if (word[0] != '_' || word.find_first_not_of('_') != std::string_view::npos) return word;
    }
  }

  // Of the last word.
  bool has_only_letters() const { return others_seen_ == 0; }

 private:
  static constexpr size_t kBlockBytes = 64;
  static constexpr uint64_t kOnes = 0x0101010101010101;

  // A joiner has the bit of each class that it joins, shifted.
  static constexpr uint8_t kLetter = 1;
  static constexpr uint8_t kDigit = 2;
  static constexpr int kJoinShift = 2;
  static constexpr std::array<uint8_t, 128> kClasses = [] {
    std::array<uint8_t, 128> classes{};
    for (int c = 'a'; c <= 'z'; ++c) classes[c] = classes[c - 'a' + 'A'] = kLetter;
    for (int c = '0'; c <= '9'; ++c) classes[c] = kDigit;
    classes['.'] = classes['\''] = (kLetter | kDigit) << kJoinShift;
    classes[','] = classes[';'] = kDigit << kJoinShift;
    return classes;
  }();

  // The dot of "a.b" or the comma of "1,000".
  bool is_joiner(size_t at) const {
    const auto class_at = [this](size_t i) { return kClasses[static_cast<uint8_t>(text_[i])]; };
    return at + 1 < text_.size() &&
           ((class_at(at) >> kJoinShift) & class_at(at - 1) & class_at(at + 1)) != 0;
  }

  // The top bit of each of eight bytes: whether it is in the range. No byte has its top bit set, so
  // sums carry into that bit and no further.
  static uint64_t within(uint64_t bytes, uint64_t first, uint64_t last) {
    return (bytes + (0x80 - first) * kOnes) & ~(bytes + (0x7F - last) * kOnes);
  }

  static uint64_t gather_tops(uint64_t tops) {
    static_assert(std::endian::native == std::endian::little);
    return ((tops >> 7) & kOnes) * 0x0102040810204080 >> 56;
  }

  void load_block() {
    std::array<uint64_t, kBlockBytes / 8> block{};
    if (block_ + kBlockBytes <= text_.size()) {
      std::memcpy(block.data(), text_.data() + block_, kBlockBytes);
    } else {
      text_.copy(reinterpret_cast<char*>(block.data()), kBlockBytes, block_);
    }
    uint64_t letters = 0;
    others_ = 0;
    for (size_t i = 0; i < block.size(); ++i) {
      letters |= gather_tops(within(block[i] | (0x20 * kOnes), 'a', 'z')) << (8 * i);
      others_ |= gather_tops(within(block[i], '0', '9') | within(block[i], '_', '_')) << (8 * i);
    }
    const uint64_t in_word = letters | others_;
    edges_ = in_word ^ (in_word << 1 | ends_in_word_);
    ends_in_word_ = in_word >> (kBlockBytes - 1);
  }

  // Where the next run of word characters begins or ends, or else the text's size.
  size_t next_edge() {
    while (edges_ == 0) {
      others_seen_ |= others_;
      if (block_ + kBlockBytes > text_.size()) return text_.size();
      block_ += kBlockBytes;
      load_block();
    }
    const size_t edge = block_ + std::countr_zero(edges_);
    const uint64_t passed = others_ & (edges_ - 1) & ~edges_;
    others_seen_ |= passed;
    others_ ^= passed;
    edges_ &= edges_ - 1;
    return edge;
  }

  std::string_view text_;
  size_t block_ = 0;
  uint64_t edges_ = 0;
  uint64_t ends_in_word_ = 0;
  uint64_t others_ = 0;  // the block's digits and underscores after the last edge
  uint64_t others_seen_ = 0;
};

}  // namespace winnow

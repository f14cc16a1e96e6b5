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
      size_t end = next_edge();
      while (is_joiner(end)) {
        next_edge();
        end = next_edge();
      }
      const std::string_view word(text_.data() + begin, end - begin);
      if (word[0] != '_' || word.find_first_not_of('_') != std::string_view::npos) return word;
    }
  }

 private:
  static constexpr size_t kBlockBytes = 64;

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

  // A bit for each of eight bytes: whether it is a letter, a digit or an underscore. No byte has
  // its top bit set, so sums carry into that bit and no further.
  static uint64_t word_bits(uint64_t bytes) {
    static_assert(std::endian::native == std::endian::little);
    constexpr uint64_t kOnes = 0x0101010101010101;
    const auto within = [](uint64_t values, uint64_t first, uint64_t last) {
      return (values + (0x80 - first) * kOnes) & ~(values + (0x7F - last) * kOnes);
    };
    const uint64_t tops = within(bytes | (0x20 * kOnes), 'a', 'z') | within(bytes, '0', '9') |
                          within(bytes, '_', '_');
    return ((tops >> 7) & kOnes) * 0x0102040810204080 >> 56;
  }

  void load_block() {
    std::array<uint64_t, kBlockBytes / 8> block{};
    if (block_ + kBlockBytes <= text_.size()) {
      std::memcpy(block.data(), text_.data() + block_, kBlockBytes);
    } else {
      text_.copy(reinterpret_cast<char*>(block.data()), kBlockBytes, block_);
    }
    uint64_t in_word = 0;
    for (size_t i = 0; i < block.size(); ++i) in_word |= word_bits(block[i]) << (8 * i);
    edges_ = in_word ^ (in_word << 1 | ends_in_word_);
    ends_in_word_ = in_word >> (kBlockBytes - 1);
  }

  // Where the next run of word characters begins or ends, or else the text's size.
  size_t next_edge() {
    while (edges_ == 0) {
      if (block_ + kBlockBytes > text_.size()) return text_.size();
      block_ += kBlockBytes;
      load_block();
    }
    const size_t edge = block_ + std::countr_zero(edges_);
    edges_ &= edges_ - 1;
    return edge;
  }

  std::string_view text_;
  size_t block_ = 0;
  uint64_t edges_ = 0;
  uint64_t ends_in_word_ = 0;
};

}  // namespace winnow

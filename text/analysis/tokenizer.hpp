// Splits text into words, as they are written.
#pragma once

#include <array>
#include <memory>
#include <string_view>

#include "text/analysis/analyzer_spec.hpp"
#include "text/analysis/token_filter.hpp"

namespace winnow {

class WordBreaker;

class Tokenizer {
 public:
  static constexpr size_t kBatchWords = 128;

  explicit Tokenizer(TokenizerKind kind);
  ~Tokenizer();

  // Positions count the words from 0. A word may be of any length, and never holds a zero byte.
  void split(std::string_view text, const TokenConsumer& consume);

 private:
  void split_at_whitespace();
  void split_at_word_boundaries();
  void split_ascii(size_t begin, size_t end);
  void split_with_icu(size_t begin, size_t end);
  void add_word(std::string_view word, size_t begin, size_t end);
  void add_identifier_parts(std::string_view word, size_t begin, size_t end);
  void add(std::string_view word, size_t begin, size_t end);
  void flush();

  TokenizerKind kind_;
  std::unique_ptr<WordBreaker> breaker_;  // made for the first text that is not ASCII

  std::string_view text_;
  const TokenConsumer* consume_ = nullptr;
  uint32_t position_ = 0;
  size_t count_ = 0;
  std::array<Token, kBatchWords> words_{};
};

}  // namespace winnow

// Splits text into words, as they are written.
#pragma once

#include <array>
#include <memory>
#include <string_view>

#include "text/analysis/analyzer_spec.hpp"
#include "text/analysis/token_filter.hpp"
#include "text/analysis/word_scanner.hpp"

namespace winnow {

class Tokenizer {
 public:
  static constexpr size_t kBatchWords = 128;

  explicit Tokenizer(const AnalyzerSpec& spec);

  // Positions count the words from 0. A word may be of any length, and never holds a zero byte.
  // `finds_words` is as for WordScanner::scan().
  void split(std::string_view text, bool finds_words, const TokenConsumer& consume);

  // How many the last text had.
  uint32_t positions() const { return position_; }

 private:
  void split_at_whitespace();
  void split_at_word_boundaries();
  void split_ascii(size_t begin, size_t end);
  void scan(size_t begin, size_t end);
  void split_with_icu(size_t begin, size_t end);
  void add_word(std::string_view word, size_t begin, size_t end);
  void add_identifier_parts(std::string_view word, size_t begin, size_t end);
  void add(std::string_view word, size_t begin, size_t end);
  void flush();

  TokenizerKind kind_;
  bool is_first_version_;
  WordScanner scanner_;
  std::unique_ptr<WordBreaker> breaker_;  // in its place in the first version, once it is needed

  std::string_view text_;
  const TokenConsumer* consume_ = nullptr;
  bool finds_words_ = false;
  size_t scanned_ = 0;  // how far the scanner has read
  uint32_t position_ = 0;
  size_t count_ = 0;
  std::array<Token, kBatchWords> words_{};
};

}  // namespace winnow

// Gathers tokens, with copies of their terms, and hands them on whenever its fixed space is full.
#pragma once

#include <array>
#include <cstddef>
#include <cstring>

#include "text/analysis/analyzer.hpp"

namespace winnow {

class TokenBatch {
 public:
  explicit TokenBatch(const TokenConsumer& consume) : consume_(consume) {}

  // Where to write the next term: there is room for kMaxTermBytes.
  char* room() { return &bytes_[used_]; }

  // Adds the term that was written to room(), with the place of `source`. An empty one is
  // dropped, without a branch that stop words would make unpredictable.
  void commit(size_t size, const Token& source) {
    tokens_.items[count_] = source;
    tokens_.items[count_].term = {room(), size};
    count_ += size > 0 ? 1 : 0;
    used_ += size;
    if (count_ == kTokens || used_ > kBytes - kMaxTermBytes) flush();
  }

  void add(std::string_view term, const Token& source) {
    std::memcpy(room(), term.data(), term.size());
    commit(term.size(), source);
  }

  void flush() {
    if (count_ > 0) consume_({tokens_.items, count_});
    count_ = 0;
    used_ = 0;
  }

 private:
  static constexpr size_t kTokens = 128;
  static constexpr size_t kBytes = 2048;

  // A union leaves its member uninitialised, which spares a short text from clearing it all.
  union Tokens {
    Tokens() {}  // NOLINT(modernize-use-equals-default): that would delete it
    Token items[kTokens];
  };

  const TokenConsumer& consume_;
  size_t count_ = 0;
  size_t used_ = 0;
  Tokens tokens_;
  std::array<char, kBytes> bytes_;
};

}  // namespace winnow

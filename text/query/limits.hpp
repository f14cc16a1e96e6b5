// What a query may be, apart from its size in search_memory.hpp. Each limit is far above what
// people type.
#pragma once

#include <cstddef>
#include <string>

#include "columnar/error.hpp"

namespace winnow {

inline constexpr size_t kMaxQueryBytes = 4 << 20;
inline constexpr size_t kMaxParentheses = 100;  // nested, in a search box or a regex
inline constexpr size_t kMaxQueryDepth = 512;   // room for that, and for builders around it
inline constexpr size_t kMaxQueryColumns = 32;
inline constexpr size_t kMaxRegexBytes = 4096;
inline constexpr size_t kMaxRegexSize = 20000;
// Of a token that is too long to be stored whole, this many bytes are kept before its hash.
inline constexpr size_t kMaxExpansionBytes = 238;
inline constexpr float kMaxBoost = 1e9F;  // of a word, all its factors multiplied

[[noreturn]] inline void throw_past_limit(const char* problem, size_t limit, const char* unit) {
  throw Error(Error::Kind::LimitExceeded,
              std::string(problem) + ": the limit is " + std::to_string(limit) + " " + unit);
}

[[noreturn]] inline void throw_too_deep(size_t limit) {
  throw_past_limit("search query is nested too deeply", limit, "levels");
}

inline void check_query_bytes(size_t bytes) {
  if (bytes > kMaxQueryBytes) throw_past_limit("search query is too long", kMaxQueryBytes, "bytes");
}

// The text form of a query is longer than its words: it doubles quotes and names each part.
inline void check_query_text_bytes(size_t bytes) { check_query_bytes(bytes / 4); }

}  // namespace winnow

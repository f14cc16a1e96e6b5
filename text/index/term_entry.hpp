// What a dictionary holds for a term.
#pragma once

#include <array>
#include <cstdint>

#include "columnar/page.hpp"

namespace winnow {

// A term's rank in its dictionary, in byte order. A Keyword field's column stores these.
enum class TermId : uint32_t {};

struct TermEntry {
  static constexpr size_t kMaxLocatorBytes = 40;

  uint32_t doc_count = 0;  // deleted docs included
  uint8_t locator_size = 0;
  // Where the postings are, or a tiny list itself. Decoders may read kPageSlack past its end.
  std::array<uint8_t, kMaxLocatorBytes + kPageSlack> locator_bytes{};

  Bytes locator() const { return {locator_bytes.data(), locator_size}; }
};

}  // namespace winnow

#include "text/query/search_memory.hpp"

#include <algorithm>
#include <string>

#include "columnar/error.hpp"

namespace winnow {
namespace {

constexpr size_t kLeastBytes = 40 << 20;

size_t (*allowed_bytes)() = [] { return kLeastBytes; };
size_t query_bytes = 0;
size_t spare_bytes = 0;

size_t limit() { return std::max(kLeastBytes, allowed_bytes()); }

}  // namespace

void set_search_memory(size_t (*allowed)()) { allowed_bytes = allowed; }

QueryMemory::~QueryMemory() { query_bytes -= bytes_; }

void QueryMemory::take(size_t bytes) {
  if (query_bytes + bytes > limit()) {
    throw Error(Error::Kind::LimitExceeded,
                "search queries are too large: the limit is " + std::to_string(limit() >> 20) +
                    " MB for all that are in use",
                "Search for fewer words, prefixes or patterns, or raise work_mem above the limit.");
  }
  query_bytes += bytes;
  bytes_ += bytes;
}

void SpareMemory::take(size_t bytes) {
  spare_bytes += bytes;
  bytes_ += bytes;
}

void SpareMemory::shrink_to(size_t bytes) { spare_bytes -= std::exchange(bytes_, bytes) - bytes; }

bool SpareMemory::is_spent() const { return !is_small() && left() < limit() / 4; }

size_t SpareMemory::left() { return limit() - std::min(limit(), spare_bytes); }

}  // namespace winnow

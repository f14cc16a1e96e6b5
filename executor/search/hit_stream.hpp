// The hits of a search, one at a time. Whether their rows are visible is for the reader to check.
#pragma once

#include <memory>

#include "executor/search/search.hpp"

namespace winnow {

// An owner that ends normally calls close().
class HitStream {
 public:
  HitStream() = default;
  HitStream(const HitStream&) = delete;
  HitStream& operator=(const HitStream&) = delete;
  virtual ~HitStream() = default;

  // Valid until the next call; null after the last. It may overwrite the scan tuple.
  virtual const FoundDoc* next() = 0;

  // The hits that it has found and is holding, those that next() has returned included.
  virtual std::span<const Hit> batch() const { return {}; }

  // How many hits next() would search for at least. 0 while it has one at hand.
  virtual uint64_t next_pass() const { return 0; }

  virtual void close() {}
};

// In the order of a MatchStream.
std::unique_ptr<HitStream> unordered_hits(const Search& search);

// In the search's order. `expected` is how many are likely to be read, or 0 for all.
std::unique_ptr<HitStream> ordered_hits(const Search& search, uint64_t expected);

}  // namespace winnow

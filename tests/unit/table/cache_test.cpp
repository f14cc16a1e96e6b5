// The cache stays within its size, except for a reader that would otherwise load on every use.
#include <gtest/gtest.h>

#include "am/table/tiered_cache.hpp"

namespace winnow {
namespace {

struct Counted {
  static inline int alive = 0;
  Counted() { ++alive; }
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;
  ~Counted() { --alive; }

  static size_t memory() { return 1; }
  void trim() {}
};

constexpr TieredCache<Counted>::GrowthRule kRule{8, [] { return size_t{150}; }};

// Returns how many items had to be loaded.
int go_round(TieredCache<Counted>& cache, uint32_t items, int rounds, int uses) {
  int loads = 0;
  for (int turn = 0; turn < rounds * static_cast<int>(items) * uses; ++turn) {
    cache.get(1, {static_cast<uint32_t>(turn / uses) % items, 0}, [&] {
      ++loads;
      return std::make_unique<Counted>();
    });
  }
  return loads;
}

TEST(TieredCache, GrowsForAReaderThatGoesRoundAndShrinksAfterIt) {
  TieredCache<Counted> cache(5, 5, kRule);
  EXPECT_LE(go_round(cache, 100, 50, 1), 200);
  EXPECT_EQ(Counted::alive, 100);
  cache.shrink();
  EXPECT_EQ(Counted::alive, 10);
}

TEST(TieredCache, StopsGrowingAtItsLimit) {
  TieredCache<Counted> cache(5, 5, kRule);
  go_round(cache, 1000, 5, 1);
  EXPECT_EQ(Counted::alive, 160);
}

TEST(TieredCache, KeepsItsSizeForItemsThatRepayTheirLoading) {
  TieredCache<Counted> cache(5, 5, kRule);
  EXPECT_EQ(go_round(cache, 100, 3, 8), 300);
  EXPECT_EQ(Counted::alive, 10);
}

}  // namespace
}  // namespace winnow

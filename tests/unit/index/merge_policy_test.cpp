#include "am/index/merge_policy.hpp"

#include <gtest/gtest.h>

#include <random>

namespace winnow {
namespace {

// An index of which only the segments' sizes are kept.
struct Model {
  void apply(const MergePlan& plan) {
    ASSERT_LT(plan.first, plan.end);
    ASSERT_LE(plan.end, segments.size());
    uint64_t docs = 0;
    uint64_t live = 0;
    for (size_t i = plan.first; i < plan.end; ++i) {
      docs += segments[i].docs;
      live += segments[i].live_docs;
    }
    EXPECT_TRUE(docs <= goal.most_docs || plan.end - plan.first == 1);
    written += live;
    auto at = segments.erase(segments.begin() + std::ptrdiff_t(plan.first),
                             segments.begin() + std::ptrdiff_t(plan.end));
    for (uint64_t part = 0; part < plan.outputs; ++part) {
      const uint64_t size = live * (part + 1) / plan.outputs - live * part / plan.outputs;
      if (size != 0) at = segments.insert(at, {size, size});
    }
  }

  void settle() {
    for (int merges = 0; const auto plan = next_merge(segments, goal); ++merges) {
      ASSERT_LT(merges, 2000) << "the policy does not come to an end";
      apply(*plan);
    }
  }

  MergeGoal goal;
  std::vector<SegmentSize> segments;
  uint64_t written = 0;
};

TEST(MergePolicy, KeepsAGrowingIndexInFewSegmentsAtABoundedCost) {
  for (const bool repartition : {false, true}) {
    Model index{{4, UINT32_MAX, repartition, MergeAppetite::Normal}};
    for (int seal = 0; seal < 5000; ++seal) {
      index.segments.push_back({1000, 1000});
      index.settle();
      ASSERT_LE(index.segments.size(), 20U);
    }
    EXPECT_LE(index.written, (repartition ? 16U : 12U) * 5000 * 1000);
  }
}

TEST(MergePolicy, ComesToAnEndFromAnyState) {
  std::mt19937 random(7);
  for (int round = 0; round < 1000; ++round) {
    Model index{{uint32_t(1 + random() % 12), uint64_t{1} << (8 + random() % 20), random() % 2 == 0,
                 static_cast<MergeAppetite>(random() % 3)}};
    for (size_t count = random() % 100; count > 0; --count) {
      const uint64_t docs = 1 + random() % (1U << random() % 20);
      index.segments.push_back({docs, random() % 2 == 0 ? docs : 1 + random() % docs});
    }
    index.settle();
    for (const SegmentSize& segment : index.segments) {
      EXPECT_GT(2 * segment.live_docs, segment.docs);
    }
  }
}

TEST(MergePolicy, SplitsAnOversizedSegmentThatItRewrites) {
  const std::vector<SegmentSize> segments{{4000, 3000}, {1000, 1000}};
  EXPECT_EQ(next_merge(segments, {4, UINT32_MAX, false, MergeAppetite::Normal}),
            (MergePlan{0, 1, 3}));
}

TEST(MergePolicy, MergesCompletelyInPartsThatFitInMemory) {
  const std::vector<SegmentSize> segments(6, {100, 100});
  EXPECT_EQ(complete_merge(segments, {2, 1000, false, MergeAppetite::Eager}),
            (std::vector<MergePlan>{{0, 6, 2}}));
  EXPECT_EQ(complete_merge(segments, {2, 250, false, MergeAppetite::Eager}),
            (std::vector<MergePlan>{{0, 2, 1}, {2, 4, 1}, {4, 6, 1}}));
}

}  // namespace
}  // namespace winnow

// Key sets, in memory and in a file, against std::set.
#include "am/segment/key_set.hpp"

#include <set>

#include "tests/unit/columnar/doc_set_checks.hpp"
#include "tests/unit/segment/random_segment.hpp"

namespace winnow::testing {
namespace {

KeyFile open_file() {
  const auto file = std::make_shared<MemoryFile>();
  return {file, file};
}

// Runs, scattered values and strays, at either end of the range too.
int64_t random_integer(std::mt19937_64& random, uint64_t base, uint64_t spread, uint64_t strays) {
  if (random() % strays != 0) return static_cast<int64_t>(base + random() % spread);
  return std::array{INT64_MIN, INT64_MAX, static_cast<int64_t>(random())}[random() % 3];
}

TEST(IntegerSet, HasItsMembersWhateverTheirSpreadAndOrder) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 300; ++round) {
    const uint64_t spread = 1 + (random() >> (30 + random() % 34));
    const uint64_t base = std::array<uint64_t, 4>{-spread / 2, 1ULL << 63, (1ULL << 63) - spread,
                                                  random() >> 2}[random() % 4];
    const uint64_t strays = random() % 2 == 0 ? UINT64_MAX : 2000;
    std::vector<int64_t> values(random() % (random() % 3 == 0 ? 6 : 6000));
    for (int64_t& value : values) value = random_integer(random, base, spread, strays);
    if (round % 3 == 1) std::ranges::sort(values);
    if (round % 3 == 2) std::ranges::sort(values, std::greater());

    IntegerSet set(random() % 2 == 0 ? SIZE_MAX : 2000);
    for (const int64_t value : values) {
      set.add(value);
      if (random() % 3000 == 0) set.finish();
    }
    set.finish();

    const std::set<int64_t> expected(values.begin(), values.end());
    const auto ranges = set.as_ranges(4);
    for (size_t i = 0; i < 200; ++i) {
      const auto near = i < values.size() ? static_cast<uint64_t>(values[i]) : base + i;
      const auto value = static_cast<int64_t>(near + random() % 3 - 1);
      ASSERT_EQ(set.slice().contains(value), expected.contains(value));
      ASSERT_EQ(set.slice(value, value).contains(value), expected.contains(value));
      if (!ranges) continue;
      ASSERT_EQ(!ranges->empty() && ranges_contain(*ranges, value), expected.contains(value));
    }
  }
}

TEST(IntegerSet, HoldsAMillionIdsInABitForEach) {
  IntegerSet set;
  for (int64_t id = 0; id < 1'000'000; ++id) set.add(id * 7919 % 1'000'000);
  set.finish();
  EXPECT_LE(set.memory_used(), 125'008U);
  EXPECT_EQ(set.as_ranges(1), (std::vector<IntegerRange>{{0, 999'999}}));
}

TEST(KeySet, PassesTheDocsThatHaveAKey) {
  const Schema schema{{FieldKind::Integer}, {FieldKind::Keyword}};
  std::mt19937_64 random(2);
  std::mt19937_64 probes(3);
  std::vector<std::optional<int64_t>> values(9000);
  SegmentBuilder builder(schema);
  RowWriter row;
  for (uint32_t doc = 0; doc < values.size(); ++doc) {
    row.start(Tid(doc, 1));
    if (doc % 50 == 0) {
      row.add_null();
      row.add_null();
    } else {
      values[doc] = (doc + random() % 9) / 3 * 3000;
      row.add_integer(*values[doc]);
      row.add_keyword(std::to_string(*values[doc]));
    }
    builder.add(row.bytes());
  }
  MemoryFile file;
  const Segment segment(SegmentTop::read(file, builder.finish(file).root, schema), file, nullptr);

  for (const size_t count : {0, 3, 20, 100, 400, 5000}) {
    for (const size_t memory : {size_t{4000}, size_t{1} << 20}) {
      const auto integers = std::make_shared<IntegerKeys>(memory, open_file);
      const auto terms = std::make_shared<TermKeys>(memory, open_file);
      std::set<int64_t> keys;
      for (size_t i = 0; i < count; ++i) {
        const auto key = static_cast<int64_t>(random() % 7000 * 1500);
        keys.insert(key);
        integers->add(key);
        terms->add(std::to_string(key));
      }
      integers->finish();
      terms->finish();

      std::vector<bool> expected;
      for (const auto& value : values) expected.push_back(value && keys.contains(*value));
      const double share = std::ranges::count(expected, true) / 9000.0;
      for (const Filter& filter : {has_any_key(0, integers), has_any_key(1, terms)}) {
        EXPECT_NEAR(estimate_share(segment, filter), share, 0.2);
        expect_members(matching_docs(segment, filter), expected, probes);
      }
    }
  }
}

}  // namespace
}  // namespace winnow::testing

// A group gives back the values that went into it, and damaged bytes give an error.
#include <gtest/gtest.h>

#include <numeric>
#include <random>
#include <string>

#include "tests/unit/table/memory_group.hpp"

namespace winnow {
namespace {

constexpr uint8_t kIntegerBytes[] = {8, 8, 8, 8, 0, 0, 0, 0};

int64_t random_integer(uint32_t column, uint32_t row, unsigned bits, std::mt19937_64& random) {
  const uint64_t noise = random() >> (64 - bits);
  if (column == 1) return static_cast<int64_t>(uint64_t{row} * 1000 + noise % 4);
  if (column == 2 && random() % 300 == 0) return random() % 2 == 0 ? INT64_MIN : INT64_MAX;
  return static_cast<int64_t>(column == 3 ? noise * 60 : noise);
}

std::string random_string(uint32_t column, std::mt19937_64& random) {
  if (column >= 6) return std::string(random() % 5 * 700, static_cast<char>(random() % 9));
  const size_t length = random() % 999 == 0 ? kMaxPackedValueBytes - 20 : random() % 90;
  return std::string(length, 'a') + (length == 0 ? "" : std::to_string(random()));
}

GroupBuilder random_rows(uint32_t rows, std::mt19937_64& random) {
  GroupBuilder builder(kIntegerBytes);
  const auto bits = static_cast<unsigned>(1 + random() % 64);
  const uint64_t nulls_in_four = random() % 5;
  for (uint32_t row = 0; row < rows; ++row) {
    for (uint32_t column = 0; column < builder.columns(); ++column) {
      if (random() % 4 < nulls_in_four) {
        builder.add_null(column);
      } else if (builder.holds_integers(column)) {
        builder.add_integer(column, random_integer(column, row, bits, random));
      } else {
        builder.add_string(column, bytes_of(random_string(column, random)));
      }
    }
    builder.end_row();
  }
  return builder;
}

std::optional<std::string_view> as_text(std::optional<Bytes> bytes) {
  return bytes ? std::optional(text_of(*bytes)) : std::nullopt;
}

TEST(Group, GivesBackEveryValueInAnyOrder) {
  for (uint32_t seed = 0; seed < 80; ++seed) {
    std::mt19937_64 random(seed);
    const auto rows = static_cast<uint32_t>(seed % 4 == 0 ? kMaxGroupRows : 1 + random() % 600);
    const GroupBuilder builder = random_rows(rows, random);
    MemoryGroup group;
    group.store(builder);
    GroupReader reader(group);
    ASSERT_EQ(reader.rows(), rows);

    std::vector<uint32_t> order(rows);
    std::iota(order.begin(), order.end(), 0);
    if (seed % 3 == 0) std::shuffle(order.begin(), order.end(), random);
    for (uint32_t column = 0; column < builder.columns(); ++column) {
      const ColumnSummary& summary = reader.summary(column);
      uint32_t nulls = 0;
      for (const uint32_t row : order) {
        if (random() % 100 == 0) reader.trim();
        if (builder.holds_integers(column)) {
          const std::optional<int64_t> value = builder.integer(column, row);
          ASSERT_EQ(reader.integer(group, column, row), value) << seed;
          ASSERT_TRUE(!value || (summary.min <= *value && *value <= summary.max)) << seed;
          nulls += value ? 0 : 1;
        } else {
          const auto value = as_text(builder.string(column, row));
          ASSERT_TRUE(as_text(reader.string(group, column, row)) == value) << seed;
          nulls += value ? 0 : 1;
        }
      }
      ASSERT_EQ(summary.nulls, nulls) << seed;
    }
  }
}

TEST(Group, DamageGivesValuesOrAnError) {
  std::mt19937_64 random(1);
  int errors = 0;
  for (int round = 0; round < 20; ++round) {
    MemoryGroup group;
    group.store(random_rows(100, random));
    const std::vector<uint8_t> intact = group.bytes;
    for (int trial = 0; trial < 100; ++trial) {
      group.bytes = intact;
      const size_t reach = trial % 2 == 0 ? std::min<size_t>(300, intact.size()) : intact.size();
      group.bytes[random() % reach] = static_cast<uint8_t>(random());
      try {
        group.read_everything();
      } catch (const Error&) {
        ++errors;
      }
    }
  }
  EXPECT_GT(errors, 100);
}

TEST(Group, ANewerVersionIsRefusedByName) {
  std::mt19937_64 random(2);
  MemoryGroup group;
  group.store(random_rows(3, random));
  group.bytes[0] = kGroupVersion + 1;
  try {
    group.read_everything();
    FAIL();
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), Error::Kind::Unsupported);
    EXPECT_NE(std::string(error.what()).find("format version 2"), std::string::npos);
  }
}

}  // namespace
}  // namespace winnow

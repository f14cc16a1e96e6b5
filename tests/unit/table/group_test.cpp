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

// Has outliers, NULLs, a divisor, a slope, 64-bit codes, and each kind of frame.
GroupBuilder rows_of_version_1() {
  GroupBuilder builder(kIntegerBytes);
  for (int64_t row = 0; row < 40; ++row) {
    builder.add_integer(0, row == 3 ? INT64_MIN : row == 9 ? INT64_MAX : row * row % 7);
    builder.add_integer(1, 5000 + row * 1000 + row % 3);
    row % 4 == 0 ? builder.add_null(2) : builder.add_integer(2, -60 * (row * 7 % 11));
    builder.add_integer(3, static_cast<int64_t>(static_cast<uint64_t>(row) * 0x9E3779B97F4A7C15));
    const std::string distinct = std::string(static_cast<size_t>(row), 'a') + std::to_string(row);
    row == 5 ? builder.add_null(4) : builder.add_string(4, bytes_of(distinct));
    builder.add_string(5, bytes_of(std::string(30, 'a') + distinct));
    row % 9 == 0 ? builder.add_null(6) : builder.add_string(6, bytes_of(row % 2 == 0 ? "" : "odd"));
    builder.add_null(7);
    builder.end_row();
  }
  return builder;
}

// A table cannot be rebuilt as an index can. These bytes must never be changed to suit the code.
TEST(Group, ReadsWhatVersion1Wrote) {
  constexpr std::string_view kHex =
      "0100280008000000f40000000000c00280808080808080808001ffffffffffffffff7f00010004000301028080"
      "8080808080808001ffffffffffffffff7f0000c0028827e0d7028827018080fa010200020000000af001a8fbff"
      "ffffffffffff0100a8fbffffffffffffff013c000a0c0400000000c002e5fac89f97aac5d781019ed6b9a88eb1"
      "849e7c808080808080808080010100ffffffffffffffffff01004000000101cc06002828f406c3010100821040"
      "01000000010000002818a2088f011088087802053600010001000103020000000202050e022800ffffffffffff"
      "ffff7f8080808080808080800100010000010000004001000000010000000051b12af25645ddaaa85b1575aba2"
      "6e244992244992244992243b078b512ba67b401b956b3a0b845b29ab734b180000000000000080157c4a7fb979"
      "371e2af894fe72f36ebc3f74df7d2c6da65a54f029fde5e6ddf8696c747c9f6015977ee8befb58da4c35936409"
      "7b125484d3a8e053facbcdbb71bd5c9e798547f30fd2d8e8f83ec12aaee7543378f83a624cfcd07df7b1b499ea"
      "114dc8766b2ed18826c912f624a808273b455d75de2140c550c1a7f4979b7763653df2735115af017ab93cf30a"
      "8fe69f8f358772c4081e3ea4b1d1f17d8255dcb92d1c7137fc8c7acea966f0f075c418e325b16faaeffbb6f8a1"
      "fbee636933550d1e466e1de36af3229a90edd65ca2913716db6c90d6d92f4c9225ec495011ce610e706b03ca48"
      "6c768abaeabc43800a8b06056a76bdb7a8a0824fe92f37ef46b5fe9968e9b026e5ca7ae4e7a22a5e83dff62e67"
      "5ca49521f47279e6151ecdbf09efc365cf97045e1e6b0ee588113cfc33e75864428b739a28b52ffd0000d50500"
      "5206141300bb35fcffffff7f682da578fbcefbce79ceecadb66ddb96244992dcb653dbf6f6b55bb35ead1af5df"
      "9fbfaf93a9441a8942a08fa7c3d96832988ba5429948229087a3c158281288830150200c04813ca8c17975ffdf"
      "30e3e60e11200cc230483a223222229224493a10cca6860bc3a4cc04a44ceb235e3445828ace82e097c5188101"
      "6405e6081f24b8b526998eb42206956263c4f1640c191551b20e6849a6792048b0ce1a8fc1715815382a13c622"
      "5d29a468952a28b52ffd0008350400a403202122232425262728292b2c2d2e2f30313233343536373861306131"
      "613261336134613561366137613961313131313131313131313232323233262050f33c36489e397080de1c387a"
      "87670bd4e1d962f272e0e0bb1c38ce7e670ba8dfd9626772e020991c380ebbb305df71e0888b5f05d7c2a7013e"
      "38122331071b318e379888bbcd1828b52ffd00087d03006403393a3b3c3d3e3f40414243444546474861323461"
      "32356132366132376132386132396133306133316133326133336133333333333339150060834812f2c0164024"
      "e4812dee479c0370988e3807e0a81a715e02690c4843401a01d20090c6c1390cce51700e82730c9ca34eb00412"
      "11191121119111111228b52ffd000029000004016f6464";
  MemoryGroup group;
  for (size_t i = 0; i < kHex.size(); i += 2) {
    group.bytes.push_back(static_cast<uint8_t>(std::stoi(std::string(kHex.substr(i, 2)), {}, 16)));
  }
  const GroupBuilder expected = rows_of_version_1();
  GroupReader reader(group);
  ASSERT_EQ(reader.rows(), expected.rows());
  for (uint32_t column = 0; column < expected.columns(); ++column) {
    for (uint32_t row = 0; row < expected.rows(); ++row) {
      if (expected.holds_integers(column)) {
        ASSERT_EQ(reader.integer(group, column, row), expected.integer(column, row));
      } else {
        ASSERT_EQ(as_text(reader.string(group, column, row)),
                  as_text(expected.string(column, row)));
      }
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

// Tallies and buckets against a map.
#include "columnar/tally.hpp"

#include <gtest/gtest.h>

#include <deque>
#include <map>
#include <random>

namespace winnow {
namespace {

using Value = std::optional<int64_t>;

int64_t bucket_of(int64_t value) { return value >> 9; }

struct Expected {
  uint32_t docs = 0;
  DocId first_doc = kNoDoc;
  int64_t sum = 0;
  int64_t min = INT64_MAX;
};

TEST(Tally, GroupsAndMeasuresAsAMapDoes) {
  constexpr DocId kDocs = 2 * kWindowDocs + 100;
  std::mt19937_64 random(1);
  for (int round = 0; round < 40; ++round) {
    MemoryFile file;
    UnitWriter units(file);
    std::deque<ColumnTop> tops;
    std::vector<std::vector<Value>> columns(1 + random() % 4, std::vector<Value>(kDocs));
    for (std::vector<Value>& column : columns) {
      const int64_t spread = std::array{1, 7, 3000, 1'000'000}[random() % 4];
      ColumnWriter writer(units);
      for (Value& value : column) {
        if (random() % 10 != 0) value = static_cast<int64_t>(random() % spread) - spread / 2;
        value ? writer.add(*value) : writer.add_null();
      }
      tops.push_back(writer.finish());
    }
    units.flush();

    // The last column is measured, and the first key is sometimes cut into buckets.
    const size_t key_count = columns.size() - 1;
    const bool has_buckets = random() % 2 == 0;
    const auto label = [&](size_t key, Value value) {
      return key == 0 && has_buckets && value ? Value(bucket_of(*value)) : value;
    };
    Tally tally;
    for (size_t key = 0; key < key_count; ++key) {
      std::optional<Buckets> buckets;
      if (key == 0 && has_buckets) {
        buckets.emplace([](int64_t value) { return Buckets::Label(bucket_of(value), 0); });
      }
      tally.add_key({tops[key], file}, std::move(buckets));
    }
    tally.add_measure({tops.back(), file}, std::make_unique<IntegerSummaries>());

    std::map<std::vector<Value>, Expected> expected;
    for (DocId start = 0; start < kDocs; start += kWindowDocs) {
      Window window;
      window.fill(start, kDocs);
      for (uint64_t& word : window.words) word &= random();
      tally.add(window);
      window.for_each([&](DocId doc) {
        std::vector<Value> keys;
        for (size_t key = 0; key < key_count; ++key) keys.push_back(label(key, columns[key][doc]));
        Expected& group = expected[keys];
        ++group.docs;
        group.first_doc = std::min(group.first_doc, doc);
        group.sum += columns.back()[doc].value_or(0);
        group.min = std::min(group.min, columns.back()[doc].value_or(INT64_MAX));
      });
    }

    ASSERT_EQ(tally.group_count(), expected.size());
    for (GroupId group = 0; group < tally.group_count(); ++group) {
      std::vector<Value> keys;
      for (size_t key = 0; key < key_count; ++key)
        keys.push_back(label(key, tally.key(group, key)));
      const Expected& wanted = expected.at(keys);
      const auto& summary = static_cast<const IntegerSummaries&>(tally.measure(0))[group];
      ASSERT_EQ(tally.count(group), wanted.docs);
      ASSERT_EQ(static_cast<int64_t>(summary.sum), wanted.sum);
      ASSERT_EQ(summary.min, wanted.min);
      ASSERT_TRUE(summary.count == 0 || columns.back()[summary.min_doc] == wanted.min);
      ASSERT_TRUE(key_count == 0 || tally.first_doc(group) == wanted.first_doc);
    }
  }
}

TEST(Buckets, AskAboutFewOfTheValues) {
  int questions = 0;
  Buckets buckets([&](int64_t value) {
    ++questions;
    return Buckets::Label(value / 10'000, 0);
  });
  std::mt19937_64 random(2);
  std::array<bool, kWindowDocs> is_null{};
  for (int round = 0; round < 20; ++round) {
    std::vector<int64_t> values(kWindowDocs);
    for (int64_t& value : values) value = static_cast<int64_t>(random() % 100'000);
    buckets.replace(values, is_null.data());
  }
  EXPECT_LT(questions, 400);
}

}  // namespace
}  // namespace winnow

// Bitmaps, and random trees of doc sets over them.
#include <algorithm>
#include <deque>

#include "columnar/doc_bitmap.hpp"
#include "columnar/doc_set_algebra.hpp"
#include "columnar/error.hpp"
#include "columnar/window_set.hpp"
#include "tests/unit/columnar/doc_set_checks.hpp"
#include "tests/unit/columnar/instruction_sets.hpp"

namespace winnow {
namespace {

struct Modelled {
  DocSetPtr set;
  std::vector<bool> members;
};

DocBitmap random_bitmap(std::mt19937_64& random, std::vector<bool>& members) {
  DocBitmap bitmap;
  const size_t count = members.size();
  for (size_t left = random() % 3 == 0 ? random() % count : random() % 8; left > 0; --left) {
    const auto doc = static_cast<DocId>(random() % count);
    bitmap.add(doc);
    members[doc] = true;
  }
  if (random() % 2 == 0) {
    const auto first = static_cast<DocId>(random() % count);
    const auto end = static_cast<DocId>(first + random() % (count - first + 1));
    for (DocId doc = first; doc < end; ++doc) bitmap.add(doc);
    std::fill(members.begin() + first, members.begin() + end, true);
  }
  return bitmap;
}

// Those that have a member.
std::vector<Window> windows_of(const DocBitmap& bitmap, DocId doc_count) {
  std::vector<Window> windows;
  for (DocId start = 0; start < doc_count; start += kWindowDocs) {
    bitmap.read(start, windows.emplace_back());
    if (windows.back().empty()) windows.pop_back();
  }
  return windows;
}

std::vector<DocId> docs_of(const DocBitmap& bitmap, DocId doc_count) {
  std::vector<DocId> docs;
  for (const Window& window : windows_of(bitmap, doc_count)) {
    window.for_each([&](DocId doc) { docs.push_back(doc); });
  }
  return docs;
}

// What the leaves of a tree point to.
struct Leaves {
  std::deque<DocBitmap> bitmaps;
  std::deque<std::vector<Window>> windows;
};

Modelled random_set(std::mt19937_64& random, Leaves& leaves, int depth) {
  constexpr size_t kDocs = 3 * kWindowDocs + 77;
  Modelled result{nullptr, std::vector<bool>(kDocs)};
  if (depth == 0) {
    if (random() % 10 == 0) return result;
    DocBitmap bitmap = random_bitmap(random, result.members);
    if (random() % 2 == 0) bitmap = DocBitmap::deserialize(bitmap.serialize());
    if (random() % 4 == 0) {
      result.set = docs_not_in(leaves.bitmaps.emplace_back(std::move(bitmap)));
      result.members.flip();
    } else {
      result.set = docs_in(leaves.windows.emplace_back(windows_of(bitmap, kDocs)));
    }
    return result;
  }

  std::vector<DocSetPtr> sets(random() % 6);
  std::vector<uint32_t> votes(kDocs);
  for (DocSetPtr& set : sets) {
    Modelled child = random_set(random, leaves, depth - 1);
    set = std::move(child.set);
    for (size_t doc = 0; doc < kDocs; ++doc) votes[doc] += child.members[doc] ? 1 : 0;
  }
  const auto needed = static_cast<uint32_t>(random() % (sets.size() + 2));
  for (size_t doc = 0; doc < kDocs; ++doc) result.members[doc] = votes[doc] >= needed;
  result.set = at_least(needed, std::move(sets));
  if (random() % 4 == 0) {
    result.set = complement_of(std::move(result.set));
    result.members.flip();
  }
  return result;
}

TEST(DocSetAlgebra, RandomTreesMatchTheirModel) {
  on_each_instruction_set([] {
    std::mt19937_64 random(1);
    for (int round = 0; round < 150; ++round) {
      Leaves leaves;
      const Modelled tree = random_set(random, leaves, round % 3);
      ASSERT_NO_FATAL_FAILURE(expect_members(tree.set, tree.members, random)) << round;
    }
  });
}

TEST(WindowSet, HasTheDocsOfItsWindows) {
  std::mt19937_64 random(4);
  for (int round = 0; round < 50; ++round) {
    std::vector<bool> members(12 * kWindowDocs + 5);
    const DocBitmap bitmap = random_bitmap(random, members);
    const std::vector<Window> windows = windows_of(bitmap, members.size());
    ASSERT_NO_FATAL_FAILURE(expect_members(docs_in(windows), members, random)) << round;
  }
}

TEST(DocBitmap, ReadsBackAndCanThenBeChanged) {
  std::mt19937_64 random(2);
  for (int round = 0; round < 20; ++round) {
    std::vector<bool> members(300'000);
    DocBitmap bitmap = DocBitmap::deserialize(random_bitmap(random, members).serialize(), 300'000);
    bitmap.add(5);
    members[5] = true;
    std::vector<bool> found(members.size());
    for (const DocId doc : docs_of(bitmap, members.size())) found[doc] = true;
    ASSERT_TRUE(found == members);
    ASSERT_TRUE(bitmap.contains(5));
    ASSERT_EQ(bitmap.cardinality(), std::count(members.begin(), members.end(), true));
  }
}

// CRoaring 0.2.66 wrote these, after it had chosen each container's form.
TEST(DocBitmap, HasRoaringsPortableFormat) {
  const std::vector<uint8_t> arrays = {0x3A, 0x30, 0, 0, 2, 0,  0, 0, 0, 0, 1, 0, 1, 0, 0,
                                       0,    24,   0, 0, 0, 28, 0, 0, 0, 3, 0, 9, 0, 4, 0};
  const std::vector<uint8_t> runs = {0x3B, 0x30, 0, 0, 1, 0, 0, 4, 0, 1, 0, 7, 0, 4, 0};
  for (const auto& [bytes, docs] : {std::pair(arrays, std::vector<DocId>{3, 9, 65540}),
                                    std::pair(runs, std::vector<DocId>{7, 8, 9, 10, 11})}) {
    DocBitmap bitmap;
    for (const DocId doc : docs) bitmap.add(doc);
    EXPECT_EQ(bitmap.serialize(), bytes);
    EXPECT_EQ(docs_of(DocBitmap::deserialize(bytes), 70'000), docs);
  }
}

TEST(DocBitmap, ADocPastTheSegmentIsCorruption) {
  DocBitmap bitmap;
  bitmap.add(100);
  EXPECT_THROW(DocBitmap::deserialize(bitmap.serialize(), 100), Error);
}

TEST(DocBitmap, DamagedBytesGiveAnErrorOrAConsistentSet) {
  std::mt19937_64 random(3);
  DocBitmap bitmap;
  for (int i = 0; i < 30; ++i) bitmap.add(random() % 200'000);
  for (DocId doc = 70'000; doc < 140'000; ++doc) bitmap.add(doc);
  const std::vector<uint8_t> whole = bitmap.serialize();
  int refused = 0;
  for (int round = 0; round < 1000; ++round) {
    std::vector<uint8_t> bytes = whole;
    bytes[random() % bytes.size()] = static_cast<uint8_t>(random());
    if (round % 10 == 0) bytes.resize(random() % bytes.size());
    try {
      const DocBitmap damaged = DocBitmap::deserialize(bytes, 1'000'000);
      ASSERT_EQ(docs_of(damaged, 1'000'000).size(), damaged.cardinality());
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace winnow

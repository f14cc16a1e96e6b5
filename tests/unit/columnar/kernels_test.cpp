// Bit packing and window kernels, on every instruction set, against plain loops.
#include <algorithm>
#include <random>
#include <vector>

#include "columnar/bit_packing.hpp"
#include "columnar/doc_set.hpp"
#include "columnar/page.hpp"
#include "tests/unit/columnar/instruction_sets.hpp"

namespace winnow {
namespace {

// Packed at an odd address, and followed by exactly the slack that a page promises, full of noise.
struct Packed {
  Packed(std::mt19937_64& random, size_t count, unsigned bits)
      : values(count), storage(1 + bit_string_bytes(count, bits) + kPageSlack, 0xFF) {
    for (uint32_t& value : values) value = random() & ((uint64_t{1} << bits) - 1);
    pack_bits(values.data(), count, bits, storage.data() + 1);
  }
  const uint8_t* data() const { return storage.data() + 1; }

  std::vector<uint32_t> values;
  std::vector<uint8_t> storage;
};

TEST(InstructionSet, OnlyKnownNamesAreTaken) {
  ASSERT_TRUE(use_instruction_set("scalar"));
  EXPECT_FALSE(use_instruction_set("mmx"));
  EXPECT_STREQ(instruction_sets()[active_instruction_set()].name, "scalar");
  EXPECT_TRUE(use_instruction_set("auto"));
}

TEST(BitPacking, LayoutIsALittleEndianBitString) {
  const uint32_t values[] = {1, 2, 7, 4, 5};
  uint8_t bytes[] = {0, 0, 0xAA};
  pack_bits(values, 5, 3, bytes);
  EXPECT_EQ(bytes[0], 0b11'010'001);
  EXPECT_EQ(bytes[1], 0b0'101'100'1);
  EXPECT_EQ(bytes[2], 0xAA);
}

TEST(BitPacking, ShortRunsReadBack) {
  std::mt19937_64 random(1);
  for (unsigned bits = 0; bits <= 32; ++bits) {
    for (size_t count = 0; count < 70; ++count) {
      const Packed packed(random, count, bits);
      for (size_t i = 0; i < count; ++i) {
        ASSERT_EQ(bit_string_value(packed.data(), bits, i), packed.values[i]);
      }
    }
  }
}

TEST(BitPacking, BlocksAndGapsReadBackAtEveryWidth) {
  on_each_instruction_set([] {
    std::mt19937_64 random(2);
    for (unsigned bits = 0; bits <= 32; ++bits) {
      const Packed packed(random, kBlockValues, bits);
      std::vector<uint32_t> out(kBlockValues);
      unpack_block(packed.data(), bits, out.data());
      ASSERT_EQ(out, packed.values) << bits;

      for (uint32_t sum : {0U, 12345U, UINT32_MAX}) {
        unpack_gaps(packed.data(), bits, sum, out.data());
        for (uint32_t i = 0; i < kBlockValues; ++i) {
          sum += packed.values[i] + 1;
          ASSERT_EQ(out[i], sum) << bits;
        }
      }
    }
  });
}

TEST(BitPacking, RangeComparisonKeepsExactlyTheValuesInRange) {
  on_each_instruction_set([] {
    std::mt19937_64 random(3);
    for (unsigned round = 0; round < 33 * 20; ++round) {
      const unsigned bits = round % 33;
      const Packed packed(random, 256, bits);
      const auto [low, high] = std::minmax(packed.values[0], packed.values[random() % 256]);
      std::array<uint64_t, 4> before{UINT64_MAX, 0, random(), 1};
      if (round % 5 == 0) before = {1, 0, 0, uint64_t{1} << 63};
      auto words = before;
      packing_kernels().keep_in_range(packed.data(), bits, low, high - low, words.data(), 4);
      for (size_t i = 0; i < 256; ++i) {
        const bool in_range = packed.values[i] >= low && packed.values[i] <= high;
        ASSERT_EQ((words[i / 64] >> (i % 64)) & 1,
                  (before[i / 64] >> (i % 64)) & (in_range ? 1 : 0));
      }
    }
  });
}

TEST(Window, ListsAndCountsItsDocsAtEveryDensity) {
  on_each_instruction_set([] {
    std::mt19937_64 random(4);
    for (const unsigned per_window : {0, 1, 20, 100, 180, 500, 3000, 4096}) {
      Window window;
      window.clear(3 * kWindowDocs);
      std::vector<DocId> expected;
      for (DocId doc = window.start; doc < window.start + kWindowDocs; ++doc) {
        if (random() % kWindowDocs >= per_window) continue;
        window.set(doc);
        expected.push_back(doc);
      }
      std::vector<DocId> docs(kWindowDocs);
      docs.resize(window.to_docs(docs.data()));
      EXPECT_EQ(docs, expected);
      EXPECT_EQ(window.count(), expected.size());
      EXPECT_EQ(window.empty(), expected.empty());
    }
  });
}

TEST(Window, FillStopsAtTheDocCount) {
  for (const uint32_t docs : {0, 1, 63, 64, 65, 4095, 4096, 9000}) {
    Window window;
    window.fill(kWindowDocs, kWindowDocs + docs);
    EXPECT_EQ(window.count(), std::min(docs, kWindowDocs));
    if (docs > 0) {
      EXPECT_TRUE(window.test(kWindowDocs + std::min(docs, kWindowDocs) - 1));
    }
  }
}

}  // namespace
}  // namespace winnow

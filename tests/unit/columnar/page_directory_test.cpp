// Units, blobs, interpolation search and the page directory.
#include "columnar/page_directory.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "columnar/interpolation_search.hpp"
#include "tests/unit/columnar/damaged_file.hpp"

namespace winnow {
namespace {

TEST(UnitStream, WritersShareASinkAndBlobsOfAnySizeReadBack) {
  std::mt19937_64 random(1);
  MemoryFile file;
  std::array writers{UnitWriter(file), UnitWriter(file)};
  std::vector<std::pair<Address, std::vector<uint8_t>>> blobs;
  for (int i = 0; i < 300; ++i) {
    std::vector<uint8_t> blob(random() % (size_t{1} << (random() % 17)));
    for (uint8_t& byte : blob) byte = static_cast<uint8_t>(random());
    blobs.emplace_back(write_blob(writers[random() % 2], blob), blob);
  }
  for (UnitWriter& writer : writers) writer.flush();
  UnitReader reader(file);
  for (const auto& [address, blob] : blobs) ASSERT_EQ(read_blob(reader, address), blob);
}

TEST(UnitStream, ALoopOrAWildAddressIsCorruption) {
  MemoryFile file;
  UnitWriter writer(file);
  const Address loop = writer.append(std::vector<uint8_t>{1, 1, 0, 'x'});
  writer.flush();
  UnitReader reader(file);
  EXPECT_THROW(read_blob(reader, loop), Error);
  EXPECT_THROW(reader.at(Address(PageNo{0}, kPageBytes + 1)), Error);
  EXPECT_THROW(reader.at(Address(PageNo{1}, 0)), Error);
}

// Evenly spread, dense, dense but for a few repeats and gaps, skewed, or mostly repeats.
std::vector<uint32_t> random_keys(std::mt19937_64& random) {
  std::vector<uint32_t> keys(1 + random() % (random() % 4 == 0 ? 3000 : 200));
  const uint64_t kind = random() % 5;
  const unsigned shift = 32 + random() % 32;
  for (uint32_t i = 0; i < keys.size(); ++i) {
    const uint32_t dense = 5 + i;
    const uint64_t choices[] = {random() >> shift, dense, dense + (random() % 8 == 0),
                                random() >> (32 + random() % 32), random() % 4};
    keys[i] = choices[kind];
  }
  return keys;
}

TEST(InterpolationSearch, AgreesWithBinarySearch) {
  std::mt19937_64 random(2);
  for (int round = 0; round < 500; ++round) {
    std::vector<uint32_t> keys = random_keys(random);
    std::sort(keys.begin(), keys.end());
    std::vector<uint32_t> probes = {0, keys.front(), keys.back(), UINT32_MAX};
    while (probes.size() < 200) probes.push_back(keys[random() % keys.size()] + random() % 3 - 1);
    for (const uint32_t key : probes) {
      ASSERT_EQ(interpolation_search(keys.size(), key, [&](uint32_t i) { return keys.at(i); }),
                std::upper_bound(keys.begin() + 1, keys.end(), key) - keys.begin() - 1);
    }
  }
}

TEST(InterpolationSearch, StaysInRangeOnDamagedKeys) {
  std::mt19937_64 random(3);
  for (int round = 0; round < 500; ++round) {
    std::vector<uint32_t> keys = random_keys(random);
    std::sort(keys.begin(), keys.end());
    for (size_t i = 0; i <= keys.size() / 20; ++i) keys[random() % keys.size()] = random();
    for (const uint32_t key : keys) {
      ASSERT_LT(interpolation_search(keys.size(), key, [&](uint32_t i) { return keys.at(i); }),
                keys.size());
    }
  }
}

std::vector<Tid> random_tids(std::mt19937_64& random) {
  const uint64_t page_gap = std::array{1, 1, 3, 1'000'000}[random() % 4];
  const uint64_t offset_gap = std::array{1, 1, 5}[random() % 3];
  const uint64_t page_rows = std::array{1, 40, 290, 9000}[random() % 4];
  std::vector<Tid> tids;
  const size_t count = 1 + random() % 8000;
  for (uint64_t block = random() % 9; tids.size() < count; block += 1 + random() % page_gap) {
    uint64_t offset = 0;
    for (uint64_t rows = 1 + random() % page_rows; rows > 0; --rows) {
      offset += 1 + random() % offset_gap;
      tids.emplace_back(static_cast<uint32_t>(block), static_cast<uint16_t>(offset));
    }
  }
  return tids;
}

PageDirectoryTop store(const std::vector<Tid>& tids, MemoryFile& file) {
  UnitWriter units(file);
  PageDirectoryWriter writer(units);
  for (const Tid tid : tids) writer.add(tid);
  ByteWriter out;
  writer.finish().write(out);
  units.flush();
  ByteReader in(out.bytes());
  return PageDirectoryTop::read(in, static_cast<DocId>(tids.size()));
}

TEST(PageDirectory, IsSearchedBothWays) {
  std::mt19937_64 random(3);
  for (int round = 0; round < 100; ++round) {
    const std::vector<Tid> tids = random_tids(random);
    MemoryFile file;
    const PageDirectoryTop top = store(tids, file);
    PageDirectory directory(top, file);
    ASSERT_EQ(directory.first_block(), tids.front().block());
    ASSERT_EQ(directory.last_block(), tids.back().block());
    std::vector<Tid> walked;
    directory.for_each([&](DocId, Tid tid) { walked.push_back(tid); });
    ASSERT_TRUE(walked == tids);
    for (int i = 0; i < 300; ++i) {
      const auto doc = static_cast<DocId>(random() % tids.size());
      ASSERT_EQ(directory.tid(doc).value(), tids[doc].value());
      const uint32_t block = tids[random() % tids.size()].block() + random() % 3 - 1;
      ASSERT_EQ(directory.first_doc_from(block),
                std::lower_bound(tids.begin(), tids.end(), Tid(block, 0)) - tids.begin());
    }
  }
}

TEST(PageDirectory, FullPagesCostUnderABitARow) {
  std::vector<Tid> tids;
  for (uint32_t row = 0; row < 200'000; ++row) tids.emplace_back(row / 25, row % 25 + 1);
  MemoryFile file;
  store(tids, file);
  EXPECT_LT(file.page_count() * kPageBytes * 8, tids.size());
}

TEST(PageDirectory, DamageGivesAnErrorOrSomeTid) {
  std::mt19937_64 random(4);
  int refused = 0;
  for (int round = 0; round < 300; ++round) {
    const std::vector<Tid> tids = random_tids(random);
    MemoryFile file;
    MemoryFile damaged;
    const PageDirectoryTop top = store(tids, file);
    copy_with_damage(file, damaged, random);
    try {
      PageDirectory directory(top, damaged);
      for (int i = 0; i < 200; ++i) {
        ASSERT_LE(directory.first_doc_from(tids[random() % tids.size()].block()), tids.size());
        ASSERT_LE(directory.tid(random() % tids.size()).block(), top.last_block);
      }
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 30);
}

}  // namespace
}  // namespace winnow

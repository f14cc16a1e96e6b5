// Posting lists are read back as they were written, in each of their forms.
#include <gtest/gtest.h>

#include <random>
#include <utility>

#include "tests/unit/columnar/instruction_sets.hpp"
#include "text/index/block_cursor.hpp"
#include "text/index/posting_writer.hpp"
#include "text/index/rice_code.hpp"

namespace winnow {
namespace {

struct Posting {
  DocId doc;
  std::vector<uint32_t> entries;
};

class Lists {
 public:
  explicit Lists(uint32_t seed) : random_(seed), norms_(1 + below_power(21)) {
    const uint32_t limit = 1U << (4 + below(5));
    for (uint8_t& norm : norms_) norm = static_cast<uint8_t>(below(limit));
  }

  uint32_t below(uint32_t limit) { return random_() % limit; }
  Bytes norms() const { return norms_; }
  DocId doc_count() const { return static_cast<DocId>(norms_.size()); }

  // Each draws its own scales, so that every width and code turns up.
  std::vector<Posting> list() {
    const uint32_t size = 1 + below_power(14);
    const uint32_t gap_bits = 1 + below(18);
    const uint32_t frequency_bits = 1 + below(size < 200 ? 11 : 4);
    const uint32_t step_bits = 1 + below(below(4) == 0 ? 30 : 8);
    const uint32_t least_width = below(2) == 0 ? 1 : 1 + below(9);
    const uint32_t widths = below(2) == 0 ? 1 : 1 + below(9);
    std::vector<Posting> list;
    for (DocId doc = below(doc_count()) >> below(16); doc < doc_count() && list.size() < size;
         doc += 1 + below_power(gap_bits)) {
      std::vector<uint32_t>& entries = list.emplace_back(Posting{doc}).entries;
      for (uint32_t i = 1 + below_power(frequency_bits), position = 0; i > 0; --i) {
        position += below_power(step_bits);
        const auto width = static_cast<uint8_t>(least_width + below(widths));
        entries.push_back(Token{.position = position, .width = width}.position_entry());
      }
    }
    return list;
  }

 private:
  uint32_t below_power(uint32_t bits) { return below(1U << below(bits)); }

  std::mt19937 random_;
  std::vector<uint8_t> norms_;
};

TermEntry write(const std::vector<Posting>& list, bool at_once, PostingWriter& writer) {
  std::vector<PostingWriter::Occurrence> occurrences;
  for (const auto& [doc, entries] : list) {
    if (!at_once) writer.add(doc, entries.size(), entries.data());
    for (const uint32_t entry : entries) occurrences.push_back({doc, entry});
  }
  if (at_once) writer.add_occurrences(occurrences);
  return writer.finish_list();
}

void expect_posting(BlockCursor& cursor, const Posting& posting, PostingDetail detail,
                    Bytes norms) {
  const uint32_t index = cursor.find(posting.doc);
  ASSERT_NE(index, BlockCursor::kAbsent);
  if (detail == PostingDetail::Docs) return;
  ASSERT_EQ(cursor.frequency(index), posting.entries.size());
  ASSERT_EQ(cursor.norm(index, posting.doc), norms[posting.doc]);
  if (detail == PostingDetail::Frequencies) return;
  const std::span<const uint32_t> entries = cursor.positions(index);
  ASSERT_EQ(std::vector(entries.begin(), entries.end()), posting.entries);
}

void expect_blocks(BlockCursor& cursor, const std::vector<Posting>& list, PostingDetail detail,
                   Bytes norms) {
  size_t seen = 0;
  for (DocId from = 0; cursor.seek(from); from = cursor.block_end()) {
    std::array<uint32_t, kBlockDocs> extra;
    std::array<uint8_t, kBlockDocs> block_norms;
    if (detail != PostingDetail::Docs) {
      cursor.read_extra_occurrences(extra);
      cursor.read_norms(block_norms);
    }
    for (size_t i = 0; i < cursor.docs().size(); ++i, ++seen) {
      ASSERT_EQ(cursor.docs()[i], list.at(seen).doc);
      if (detail == PostingDetail::Docs) continue;
      ASSERT_EQ(extra[i] + 1, list[seen].entries.size());
      ASSERT_EQ(block_norms[i], norms[list[seen].doc]);
    }
  }
  ASSERT_EQ(seen, list.size());
}

TEST(Postings, AreReadBackByBlocksAndInAnyOrder) {
  for (uint32_t seed = 0; seed < 90; ++seed) {
    SCOPED_TRACE(seed);
    Lists random(seed);
    const auto detail = static_cast<PostingDetail>(seed % 3);
    MemoryFile file;
    SegmentStreams streams(file);
    PostingWriter writer(streams, detail, random.doc_count(), random.norms());
    std::vector<std::pair<std::vector<Posting>, TermEntry>> lists(20);
    for (auto& [list, entry] : lists) {
      list = random.list();
      entry = write(list, random.below(2) == 0, writer);
    }
    TermFieldTop top{detail, random.doc_count()};
    top.norms = write_paged_array(file, streams.general, random.norms(), kPageBytes);
    streams.flush();

    on_each_instruction_set([&] {
      for (const auto& [list, entry] : lists) {
        BlockCursor cursor({top, file}, entry);
        expect_blocks(cursor, list, detail, random.norms());
        for (size_t i = 0, at = 0; i < 100; ++i) {
          at = (at + random.below(i % 4 == 0 ? list.size() : 3)) % list.size();
          expect_posting(cursor, list[at], detail, random.norms());
        }
      }
    });
  }
}

// Their callers take it for granted that the docs ascend, within the segment.
void list_everything(BlockCursor& cursor, DocId doc_count) {
  DocList list;
  for (DocId from = 0, least = 0; from < doc_count;) {
    from = cursor.list(from, doc_count, 2 * kBlockDocs, list);
    for (const DocId doc : list.docs()) ASSERT_GE(doc, std::exchange(least, doc + 1));
    ASSERT_LE(least, from);
    std::array<bool, 2 * size_t{kBlockDocs}> is_member{};
    cursor.mark_members(list.docs(), is_member.data());
    ASSERT_EQ(std::count(is_member.begin(), is_member.end(), true), list.size);
  }
}

void read_everything(BlockCursor& cursor) {
  std::array<uint32_t, kBlockDocs> extra;
  std::array<uint8_t, kBlockDocs> norms;
  for (DocId from = 0; cursor.seek(from); from = cursor.block_end()) {
    cursor.read_extra_occurrences(extra);
    cursor.read_norms(norms);
    for (uint32_t i = 0; i < cursor.docs().size(); i += 5) cursor.positions(i);
  }
}

// The sanitizers tell whether they read within bounds.
TEST(Postings, ThatAreDamagedRaiseNothingButCorruption) {
  size_t refused = 0;
  for (uint32_t seed = 0; seed < 100; ++seed) {
    Lists random(seed);
    MemoryFile file;
    SegmentStreams streams(file);
    PostingWriter writer(streams, PostingDetail::Positions, random.doc_count(), random.norms());
    const TermEntry whole = write(random.list(), true, writer);
    streams.flush();
    const size_t pages = file.page_count();
    TermFieldTop top{PostingDetail::Positions, random.doc_count()};
    top.norms = write_paged_array(file, streams.general, random.norms(), kPageBytes);
    streams.flush();

    for (int round = 0; round < 40; ++round) {
      TermEntry entry = whole;
      top.is_first_format = round % 8 == 0;
      if (pages == 0 || round % 4 == 0) {
        entry.locator_bytes[random.below(entry.locator_size)] = random.below(256);
      } else {
        const PageNo page{random.below(pages)};
        const Bytes stored = file.read(page).bytes();
        std::vector<uint8_t> bytes(stored.begin(), stored.end());
        bytes[random.below(kPageBytes) >> random.below(12)] = random.below(2) * random.below(256);
        file.write(page, bytes);
      }
      try {
        BlockCursor cursor({top, file}, entry);
        list_everything(cursor, random.doc_count());
        read_everything(cursor);
      } catch (const Error& error) {
        ASSERT_EQ(error.kind(), Error::Kind::IndexCorrupted);
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 500);
}

TEST(Postings, WhoseGapWrapsAroundToTheSameDocAreRefused) {
  ByteWriter block;
  block.put(BlockHeader{.gap_bits = 31, .gaps_are_rice = true}.encode());
  put_bit_string(block, 2, 31, [](size_t i) { return i == 0 ? 5U : INT32_MAX; });
  put_unary(block, 2, 3, [](size_t i) { return i; });
  MemoryFile file;
  file.write(file.allocate(), block.bytes());
  const TermFieldTop top{PostingDetail::Docs, 100};
  EXPECT_THROW(BlockCursor({top, file}, {.doc_count = 2, .locator_size = 1}), Error);
}

void expect_read_back(const std::vector<Posting>& list, PostingDetail detail, DocId doc_count,
                      Bytes norms) {
  MemoryFile file;
  SegmentStreams streams(file);
  PostingWriter writer(streams, detail, doc_count, norms);
  const TermEntry entry = write(list, false, writer);
  streams.flush();
  const TermFieldTop top{detail, doc_count};
  BlockCursor cursor({top, file}, entry);
  expect_blocks(cursor, list, detail, norms);
  for (const Posting& posting : list) expect_posting(cursor, posting, detail, norms);
}

// Gaps of 2^22 and more, the last position, and frequencies that make positions outgrow a page.
TEST(Postings, AreReadBackAtTheEdgesOfTheirCodes) {
  constexpr uint32_t kLastEntry = UINT32_MAX;
  for (const DocId doc_count : {1U, kNoDoc - 1}) {
    for (const uint32_t size : {1, 2, 32, 33, 128, 129, 300}) {
      std::vector<Posting> list;
      for (uint32_t i = std::min(size, doc_count); i > 0; --i) {
        list.push_back({doc_count - 1 - (i - 1) * ((doc_count - 1) / size) + (i % 7 == 0 ? 9 : 0)});
      }
      expect_read_back(list, PostingDetail::Docs, doc_count, {});
    }
  }
  for (const uint8_t norm : {0, 126, 127, 255}) {
    for (const uint32_t frequency : {1, 64, 65, 768, 769, 70000}) {
      Posting posting{0, std::vector<uint32_t>(frequency)};
      posting.entries.back() = kLastEntry;
      expect_read_back({posting}, PostingDetail::Positions, 1, {&norm, 1});
    }
  }
}

TEST(Postings, OfATermInOneDocOfAMillionTakeSixBytes) {
  const std::vector<uint8_t> norms(1 << 20, 40);
  MemoryFile file;
  SegmentStreams streams(file);
  PostingWriter writer(streams, PostingDetail::Positions, norms.size(), norms);
  const uint32_t entry = Token{.position = 60, .width = 3}.position_entry();
  EXPECT_LE(write({{1000000, {entry}}}, true, writer).locator_size, 6);
  EXPECT_EQ(file.page_count(), 0);
}

}  // namespace
}  // namespace winnow

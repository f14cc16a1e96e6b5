// Damages a segment's pages as the input says, then reads it in every way. The only acceptable
// failure is an IndexCorrupted error, or Unsupported where the damage spells a later version.
#include <cstdlib>
#include <utility>

#include "am/segment/merger.hpp"
#include "tests/unit/segment/random_segment.hpp"

namespace winnow::testing {
namespace {

struct [[gnu::packed]] Damage {
  uint16_t page;
  uint16_t offset;
  uint8_t value;
};

using PageImages = std::vector<std::vector<uint8_t>>;

struct Original {
  explicit Original(uint32_t row_count) {
    SegmentBuilder builder(test_schema());
    for (const TestRow& row : Generator(row_count).rows(row_count)) {
      if (row.bytes.size() < 2000) builder.add(row.bytes);
    }
    MemoryFile file;
    summary = builder.finish(file);
    for (uint32_t number = 0; number < file.page_count(); ++number) {
      // Without its trailing zeros, so that damage lands where it matters.
      Bytes bytes = file.read(PageNo{number}).bytes();
      while (bytes.size() > 1 && bytes.back() == 0) bytes = bytes.first(bytes.size() - 1);
      pages.emplace_back(bytes.begin(), bytes.end());
    }
  }

  SegmentSummary summary{};
  PageImages pages;
};

// Random filters and queries seldom come to lists of docs, or to ranking one word best first.
void read_single_words(const Segment& segment, Generator& random) {
  const Query word{.kind = Query::Kind::Term, .field = kBody, .text = random.word()};
  const Filter filter = Generator::matching(word);
  SegmentStatistics statistics(segment);
  TopHits top(10);
  rank_docs(segment, filter, WeightedQuery(word, statistics), TopKAlgorithm::Auto, top);

  const DocSetPtr docs = matching_docs(segment, filter);
  const Filter other = random.filter(1);
  const DocSetPtr others = matching_docs(segment, other);
  if (!docs || !docs->is_sparse()) return;
  DocId least = 0;
  for_each_list(*docs, segment.doc_count(), [&](DocList& list) {
    for (const DocId doc : list.docs()) {
      if (doc < std::exchange(least, doc + 1) || doc >= segment.doc_count()) std::abort();
    }
    if (others) list.intersect(*others);
  });
}

void read_everything(const Segment& segment, Generator& random) {
  for (int round = 0; round < 4; ++round) {
    const Filter filter = random.filter(1);
    estimate_matching_docs(segment, filter);
    count_matching_docs(segment, filter);

    SegmentStatistics statistics(segment);
    const WeightedQuery query(random.query(1), statistics);
    TopHits top(10);
    rank_docs(segment, Generator::matching(query.query()), query, static_cast<TopKAlgorithm>(round),
              top);
    PageDirectory directory = segment.directory();
    for (const Hit hit : top.hits) directory.tid(hit.doc);
    read_single_words(segment, random);
  }
  if (segment.doc_count() < 1000 || random.below(16) == 0) {
    MemoryFile merged;
    merge_segments(
        std::array{&segment}, [](size_t, DocId, Tid) { return true; }, merged);
  }
}

void fuzz(ByteReader input) {
  static const std::array<Original, 2> originals{Original(200), Original(5000)};
  const auto seed = input.get<uint16_t>();
  const Original& original = originals[seed % originals.size()];

  PageImages pages = original.pages;
  while (input.remaining() >= sizeof(Damage)) {
    const auto damage = input.get<Damage>();
    std::vector<uint8_t>& page = pages[damage.page % pages.size()];
    page[damage.offset % page.size()] = damage.value;
  }
  TestSegment stored;
  stored.summary = original.summary;
  for (const std::vector<uint8_t>& page : pages) stored.file.write(stored.file.allocate(), page);

  Generator random(seed);
  read_everything(stored.open(), random);
}

}  // namespace
}  // namespace winnow::testing

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data,
                                      size_t size) {  // NOLINT: libFuzzer's name
  try {
    winnow::testing::fuzz(winnow::ByteReader({data, size}));
  } catch (const winnow::Error& error) {
    using enum winnow::Error::Kind;
    if (error.kind() != IndexCorrupted && error.kind() != Unsupported) std::abort();
  }
  return 0;
}

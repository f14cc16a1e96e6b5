// A segment, built or merged, answers as a look at each of its rows does.
#include <gtest/gtest.h>

#include <deque>
#include <map>
#include <numeric>

#include "am/segment/field.hpp"
#include "am/segment/fields/keyword_set.hpp"
#include "am/segment/merger.hpp"
#include "am/segment/score_bands.hpp"
#include "am/segment/section.hpp"
#include "columnar/simd/instruction_set.hpp"
#include "tests/unit/columnar/doc_set_checks.hpp"
#include "tests/unit/segment/random_segment.hpp"
#include "text/index/counters.hpp"
#include "text/index/norm.hpp"
#include "text/query/matcher.hpp"
#include "text/search/row_scorer.hpp"
#include "text/search/term_at_a_time.hpp"

namespace winnow::testing {
namespace {

using Rows = std::vector<const TestRow*>;

bool passes(const Filter& filter, const TestRow& row) {
  using enum Filter::Kind;
  const auto child_passes = [&](const Filter& child) { return passes(child, row); };
  const auto term_passes = [&](const std::string& term) {
    if (filter.kind == HasTerm) return term == filter.terms[0];
    if (filter.kind == HasPrefix) return term.starts_with(filter.terms[0]);
    if (filter.kind == TermRange) return term >= filter.terms[0] && term < filter.terms[1];
    return filter.accepts(term);
  };
  switch (filter.kind) {
    case All:
    case And:
      return std::all_of(filter.children.begin(), filter.children.end(), child_passes);
    case None:
    case Or:
      return std::any_of(filter.children.begin(), filter.children.end(), child_passes);
    case Not:
      return !child_passes(filter.children[0]);
    case IsNull:
      return row.is_null[filter.field];
    case InRanges:
      return !row.is_null[kNumber] && row.number >= filter.ranges[0].low &&
             row.number <= filter.ranges[0].high;
    case Matches:
      return matches(*filter.query, row.texts);
    default:
      if (filter.field == kKeyword) return !row.is_null[kKeyword] && term_passes(row.keyword);
      return std::any_of(row.tags.begin(), row.tags.end(), term_passes);
  }
}

Rows pointers_to(const std::vector<TestRow>& rows) {
  Rows pointers;
  for (const TestRow& row : rows) pointers.push_back(&row);
  return pointers;
}

void build(TestSegment& stored, Rows rows) {
  std::shuffle(rows.begin(), rows.end(), std::mt19937(1));
  SegmentBuilder builder(test_schema());
  for (const TestRow* row : rows) builder.add(row->bytes);
  stored.summary = builder.finish(stored.file);
}

void delete_some(TestSegment& stored, Generator& random) {
  stored.deleted = std::make_shared<DocBitmap>();
  for (DocId doc = 0; doc < stored.summary.doc_count; ++doc) {
    if (random.below(5) == 0) stored.deleted->add(doc);
  }
}

std::vector<DocId> expected_docs(const Segment& segment, const Rows& rows, const Filter& filter) {
  std::vector<DocId> docs;
  for (DocId doc = 0; doc < rows.size(); ++doc) {
    if (segment.deleted() != nullptr && segment.deleted()->contains(doc)) continue;
    if (passes(filter, *rows[doc])) docs.push_back(doc);
  }
  return docs;
}

void expect_stored_values(const Segment& segment, const Rows& rows) {
  ASSERT_EQ(segment.doc_count(), rows.size());
  PageDirectory directory = segment.directory();
  Column numbers = segment.column(kNumber);
  Column keywords = segment.column(kKeyword);
  TermCursor terms = segment.terms(kKeyword).cursor();
  FieldStatistics expected;
  std::map<std::string_view, uint32_t> doc_counts;
  for (DocId doc = 0; doc < rows.size(); ++doc) {
    const TestRow& row = *rows[doc];
    ASSERT_EQ(directory.tid(doc), row.tid);
    ASSERT_EQ(numbers.get(doc), row.is_null[kNumber] ? std::nullopt : std::optional(row.number));
    const std::optional<int64_t> id = keywords.get(doc);
    ASSERT_EQ(!id, row.is_null[kKeyword]);
    ASSERT_TRUE(!id || (terms.seek(static_cast<TermId>(*id)) && terms.term() == row.keyword));
    const AnalyzedText& body = row.texts[kBody];
    expected.docs += body.length() > 0 ? 1 : 0;
    expected.tokens += body.length();
    for (uint32_t i = 0; i < body.term_count(); ++i) ++doc_counts[body.term_at(i)];
  }

  const FieldStatistics stored = SegmentStatistics(segment).field(kBody);
  EXPECT_EQ(stored.docs, expected.docs);
  EXPECT_EQ(stored.tokens, expected.tokens);
  EXPECT_EQ(segment.terms(kBody).term_count(), doc_counts.size());
  for (const auto& term : doc_counts) {
    ASSERT_EQ(segment.terms(kBody).doc_count_of(term.first), term.second) << term.first;
  }
}

void expect_filter_agrees(const Segment& segment, const Rows& rows, Generator& random) {
  const Filter filter =
      random.below(2) == 0 ? random.filter() : Generator::matching(random.query());
  const std::vector<DocId> expected = expected_docs(segment, rows, filter);
  EXPECT_EQ(count_matching_docs(segment, filter), expected.size());
  const DocSetPtr set = matching_docs(segment, filter);
  std::vector<bool> members(segment.doc_count());
  for (const DocId doc : expected) members[doc] = true;
  std::mt19937_64 picks(random.below(1000));
  expect_members(set, members, picks);
}

// The shapes that a WHERE clause gives its search conditions.
std::pair<Query, Filter> random_search(Generator& random) {
  using enum Filter::Kind;
  Query scored{.kind = Query::Kind::Boolean, .min_should = 1};
  scored.should.push_back(random.below(3) == 0 ? random.typed_words() : random.query());
  Filter filter = Generator::matching(scored.should[0]);
  switch (random.below(8)) {
    case 0:
    case 1:
      scored.should.push_back(random.query(1));
      return {scored,
              {.kind = random.below(2) == 0 ? And : Or,
               .children = {filter, Generator::matching(scored.should[1])}}};
    case 2:
      return {scored, {.kind = Or, .children = {filter, random.filter(0)}}};
    case 3:
    case 4:
      return {scored, {.kind = And, .children = {random.filter(1), filter}}};
    case 5:
      return {scored.should[0], filter};
    default:
      return {scored, filter};
  }
}

void expect_ranking_agrees(const Segment& segment, const Rows& rows, Generator& random) {
  SegmentStatistics statistics(segment);
  if (random.below(3) == 0) {
    statistics.other_docs = random.skewed(100000);
    statistics.k1 = std::array{0.0F, 0.5F, 9.0F}[random.below(3)];
    statistics.b = std::array{0.0F, 0.4F, 1.0F}[random.below(3)];
  }
  const auto [scored, filter] = random_search(random);
  const WeightedQuery query(scored, statistics);

  std::vector<Hit> expected;
  for (const DocId doc : expected_docs(segment, rows, filter)) {
    expected.push_back({score_row(query, rows[doc]->texts), doc});
  }
  std::sort(expected.begin(), expected.end());
  const size_t k = 1 + random.skewed(300);
  expected.resize(std::min(k, expected.size()));

  using enum TopKAlgorithm;
  for (const TopKAlgorithm algorithm : {Auto, BlockMaxWand, MaxScore, Exhaustive}) {
    TopHits top(k);
    rank_docs(segment, filter, query, algorithm, top);
    ASSERT_EQ(top.hits, expected) << "algorithm " << static_cast<int>(algorithm);
    TopHits banded(k);
    rank_in_bands(segment, filter, query, algorithm,
                  [&]() -> TopHits& { return banded.restarted(); });
    ASSERT_EQ(banded.hits, expected) << "in bands, algorithm " << static_cast<int>(algorithm);
  }
  if (const DocSetPtr matches = matching_docs(segment, filter)) {
    TopHits top(k);
    rank_docs(segment, filter, query, Auto, top, matches.get());
    ASSERT_EQ(top.hits, expected) << "with its matches given";
  }
  DocScorer scorer(segment, query);
  for (const Hit hit : expected) ASSERT_EQ(scorer.score(hit.doc), hit.score);
}

void expect_answers_agree(const Segment& segment, const Rows& rows, Generator& random, int rounds) {
  expect_stored_values(segment, rows);
  for (int round = 0; round < rounds && !::testing::Test::HasFailure(); ++round) {
    SCOPED_TRACE("round " + std::to_string(round) + " on " + std::to_string(rows.size()) + " rows");
    use_instruction_set(instruction_sets()[round % instruction_sets().size()].name);
    expect_filter_agrees(segment, rows, random);
    expect_ranking_agrees(segment, rows, random);
  }
}

// --gtest_shuffle with --gtest_repeat runs other seeds.
uint64_t seed() {
  return GTEST_FLAG_GET(shuffle) ? ::testing::UnitTest::GetInstance()->random_seed() : 1;
}

TEST(Segment, AnswersAsItsRowsDo) {
  Generator random(seed());
  for (const uint32_t size : {1, 2, 128, 129, 700, 4096, 18000}) {
    const std::vector<TestRow> rows = random.rows(size);
    TestSegment stored;
    build(stored, pointers_to(rows));
    expect_answers_agree(stored.open(), pointers_to(rows), random, 40);
    delete_some(stored, random);
    expect_answers_agree(stored.open(), pointers_to(rows), random, 10);
  }
}

// With none to spare, it keeps one window's results at a time.
TEST(Segment, AnswersAlikeWithLittleOrNoSpareMemory) {
  Generator random(seed());
  const std::vector<TestRow> rows = random.rows(9000);
  TestSegment stored;
  build(stored, pointers_to(rows));
  for (const size_t left : {size_t{1} << 20, size_t{0}}) {
    SpareMemory others;
    others.take(SpareMemory::left() - left);
    expect_answers_agree(stored.open(), pointers_to(rows), random, 40);
  }
}

TEST(Segment, ReadsAnyQueryATermAtATime) {
  Generator random(seed());
  const std::vector<TestRow> rows = random.rows(5000);
  TestSegment stored;
  build(stored, pointers_to(rows));
  const Segment segment = stored.open();
  SegmentStatistics statistics(segment);
  for (int round = 0; round < 150; ++round) {
    const Query part = random.query();
    const WeightedQuery query({.kind = Query::Kind::Boolean,
                               .min_should = 1 + random.below(3),
                               .should = {part, random.query(), part}},
                              statistics);
    SpareMemory memory;
    const ScoringContext context{{segment.text_fields(), segment.doc_count(), memory}, query};
    const DocSetPtr docs = term_at_a_time_docs(context, query.query(), Approximation::Superset);
    const ScorerPtr scorer = term_at_a_time_scorer(context);
    for (DocId doc = round % 7; doc < rows.size(); doc += 7) {
      double score = 0;
      scorer->probe({&doc, 1}, &score);
      const bool matches = query.matcher().matches(rows[doc].texts);
      ASSERT_EQ(docs->contains(doc), matches) << "round " << round;
      ASSERT_EQ(score, matches ? score_row(query, rows[doc].texts) : kNoMatch) << "round " << round;
    }
  }
}

// Its bitmaps span pages, and its mid-sized lists carry their own norms.
TEST(Segment, AnswersAsItsRowsDoWhenLarge) {
  Generator random(seed());
  const std::vector<TestRow> kinds = random.rows(1000);
  std::vector<TestRow> rare = random.rows(4000);
  SegmentBuilder builder(test_schema());
  Rows rows;
  for (DocId doc = 0; doc < 90000; ++doc) {
    const TestRow& row = doc % 20 == 0 ? rare[doc / 20 % rare.size()] : kinds[random.skewed(1000)];
    if (row.bytes.size() > 2000) continue;
    ByteReader values(row.bytes);
    values.get_varint();
    ByteWriter moved;
    moved.put_varint(Tid(doc, 1).value());
    moved.put_bytes(values.get_bytes(values.remaining()));
    builder.add(moved.bytes());
    rows.push_back(&row);
  }
  TestSegment stored;
  stored.summary = builder.finish(stored.file);
  for (int round = 0; round < 12; ++round) {
    expect_filter_agrees(stored.open(), rows, random);
    expect_ranking_agrees(stored.open(), rows, random);
  }
}

TEST(Segment, HoldsOnlyTheFieldsThatWereUsed) {
  const std::vector<TestRow> rows = Generator(1).rows(10);
  TestSegment stored;
  build(stored, pointers_to(rows));
  const Segment segment = stored.open();
  segment.column(kNumber);
  for (size_t id = 0; id < segment.schema().size(); ++id) {
    EXPECT_EQ(segment.top().fields[id].field != nullptr, id == kNumber);
  }
}

TEST(Segment, CountsAFieldsMemoryFromItsFirstUseUntilTheTopIsDropped) {
  const std::vector<TestRow> rows = Generator(1).rows(10);
  TestSegment stored;
  build(stored, pointers_to(rows));
  const size_t before = memory_of_field_tops();
  {
    const Segment segment = stored.open();
    EXPECT_EQ(memory_of_field_tops(), before);
    segment.column(kKeyword);
    const size_t bytes = memory_of_field_tops() - before;
    EXPECT_GT(bytes, sizeof(FieldTop) + sizeof(Zone) + sizeof(DictionaryTop::Leaf));
    segment.terms(kKeyword);
    EXPECT_EQ(memory_of_field_tops(), before + bytes);
  }
  EXPECT_EQ(memory_of_field_tops(), before);
}

template <class Action>
Error error_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  throw std::logic_error("nothing was refused");
}

void set_version(TestSegment& stored, uint8_t version, uint8_t complement) {
  std::vector<uint8_t> root(kPageBytes);
  std::copy_n(stored.file.read(stored.summary.root).data(), kPageBytes, root.begin());
  root[4] = version;
  root[6] = complement;
  stored.file.write(stored.summary.root, root);
}

Error error_with_version(uint8_t version, uint8_t complement) {
  const std::vector<TestRow> rows = Generator(1).rows(10);
  TestSegment stored;
  build(stored, pointers_to(rows));
  set_version(stored, version, complement);
  return error_of([&] { stored.open(); });
}

TEST(Segment, OfALaterVersionIsRefusedByName) {
  const Error error = error_with_version(3, 0xFC);
  EXPECT_EQ(error.kind(), Error::Kind::Unsupported);
  EXPECT_STREQ(error.what(), "a segment has format version 3, but this pg_winnow reads up to 2");
}

TEST(Segment, WithADamagedVersionIsReportedAsDamaged) {
  EXPECT_EQ(error_with_version(2, 0xFE).kind(), Error::Kind::IndexCorrupted);
}

using Tags = std::vector<SectionTag>;

// Each is longer than a page.
ByteWriter sections_with(const Tags& tags) {
  ByteWriter out;
  for (const SectionTag tag : tags) Section{tag, bytes_of(std::string(10000, '\xFF'))}.write(out);
  return out;
}

// Builds as a later version might. The rows are in TID order.
void build_with_sections(TestSegment& stored, const Rows& rows, const Tags& of_segment,
                         const Tags& of_fields) {
  SegmentWriter writer(stored.file);
  PageDirectoryWriter directory(writer.streams().general);
  std::vector<RowReader> readers;
  for (const TestRow* row : rows) directory.add(readers.emplace_back(row->bytes).tid());
  const PageDirectoryTop pages = directory.finish();

  std::vector<uint32_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  for (const FieldSpec spec : test_schema()) {
    const std::unique_ptr<FieldBuilder> field = methods_of(spec).build(spec);
    for (RowReader& reader : readers) field->add(reader);
    TopBytes top{.sections = sections_with(of_fields)};
    field->write(order, writer.streams(), top);
    writer.add_field(spec, std::move(top));
  }
  stored.summary.root = writer.finish(pages, sections_with(of_segment).bytes());
}

void merge_into(TestSegment& merged, std::span<const Segment* const> inputs) {
  const auto all = [](size_t, DocId, Tid) { return true; };
  merged.summary = merge_segments(inputs, all, merged.file).value();
}

TEST(Section, ThatIsOptionalIsSkippedAndLeftOutOfAMerge) {
  Generator random(seed());
  const std::vector<TestRow> rows = random.rows(300);
  const Rows all = pointers_to(rows);
  const Rows first(all.begin(), all.begin() + 200);
  TestSegment plain;
  build(plain, Rows(all.begin() + 200, all.end()));
  const Segment without = plain.open();
  TestSegment whole;
  build(whole, all);

  const Tags tags{optional_section(50), optional_section(1000)};
  for (const auto& [of_segment, of_fields] : {std::pair{tags, Tags{}}, {Tags{}, tags}}) {
    TestSegment stored;
    build_with_sections(stored, first, of_segment, of_fields);
    const Segment with = stored.open();
    EXPECT_EQ(with.top().version, 2);
    expect_answers_agree(with, first, random, 5);

    TestSegment merged;
    merge_into(merged, std::array{&with, &without});
    EXPECT_EQ(merged.file.page_count(), whole.file.page_count());
    expect_answers_agree(merged.open(), all, random, 5);
  }
}

TEST(Section, OfASetNamesTheDocsThatRepeatAMemberAlsoAfterAMerge) {
  const std::vector<TestRow> rows = Generator(seed()).rows(3000);
  std::array<Rows, 2> shares;
  for (size_t i = 0; i < rows.size(); ++i) shares[i % 2].push_back(&rows[i]);
  std::array<TestSegment, 3> stored;
  build(stored[0], shares[0]);
  build(stored[1], shares[1]);
  const Segment even = stored[0].open();
  const Segment odd = stored[1].open();
  merge_into(stored[2], std::array{&even, &odd});

  const Segment merged = stored[2].open();
  const DocBitmap* repeating = docs_with_repeats(merged, kTags);
  ASSERT_NE(repeating, nullptr);
  EXPECT_GT(repeating->cardinality(), 0);
  for (DocId doc = 0; doc < rows.size(); ++doc) {
    const std::set members(rows[doc].tags.begin(), rows[doc].tags.end());
    EXPECT_EQ(repeating->contains(doc), members.size() < rows[doc].tags.size()) << doc;
  }
}

TEST(Section, ThatIsRequiredIsRefusedByNumber) {
  const std::vector<TestRow> rows = Generator(1).rows(10);
  TestSegment stored;
  build_with_sections(stored, pointers_to(rows), {optional_section(1), required_section(7)}, {});
  const Error error = error_of([&] { stored.open(); });
  EXPECT_EQ(error.kind(), Error::Kind::Unsupported);
  EXPECT_STREQ(error.what(), "a segment requires section 7, which this pg_winnow does not read");
}

TEST(Section, ThatAFieldRequiresStopsItsUseAndAMerge) {
  const std::vector<TestRow> rows = Generator(1).rows(10);
  TestSegment stored;
  build_with_sections(stored, pointers_to(rows), {}, {required_section(7)});
  const Segment segment = stored.open();
  EXPECT_EQ(segment.directory().tid(9), rows[9].tid);  // which is all that VACUUM needs
  EXPECT_EQ(error_of([&] { segment.column(kNumber); }).kind(), Error::Kind::Unsupported);
  TestSegment merged;
  EXPECT_EQ(error_of([&] { merge_into(merged, std::array{&segment}); }).kind(),
            Error::Kind::Unsupported);
}

TEST(Section, InASegmentOfTheFirstVersionIsDamage) {
  const std::vector<TestRow> rows = Generator(1).rows(10);
  TestSegment stored;
  build_with_sections(stored, pointers_to(rows), {required_section(7)}, {});
  set_version(stored, 1, 0xFE);
  EXPECT_EQ(error_of([&] { stored.open(); }).kind(), Error::Kind::IndexCorrupted);
}

TEST(Merge, KeepsTheSelectedLiveRowsOfInterleavedInputs) {
  Generator random(seed());
  const std::vector<TestRow> rows = random.rows(9000);
  std::array<Rows, 3> shares;
  size_t share = 0;
  for (const TestRow& row : rows) {
    if (random.below(&row < &rows[3000] ? 2 : 500) == 0) share = random.below(3);
    shares[share].push_back(&row);
  }

  std::array<TestSegment, 3> stored;
  std::deque<Segment> segments;
  std::vector<const Segment*> inputs;
  Rows live;
  for (size_t i = 0; i < 3; ++i) {
    build(stored[i], shares[i]);
    if (i > 0) delete_some(stored[i], random);
    inputs.push_back(&segments.emplace_back(stored[i].open()));
    for (const DocId doc : expected_docs(segments[i], shares[i], {}))
      live.push_back(shares[i][doc]);
  }
  std::sort(live.begin(), live.end());

  for (const bool low : {true, false}) {
    const auto selected = [&](Tid tid) { return (tid < rows[2000].tid) == low; };
    Rows expected = live;
    std::erase_if(expected, [&](const TestRow* row) { return !selected(row->tid); });
    TestSegment merged;
    merged.summary = merge_segments(
                         inputs, [&](size_t, DocId, Tid tid) { return selected(tid); }, merged.file)
                         .value();
    EXPECT_EQ(merged.summary.first_tid, expected.front()->tid);
    EXPECT_EQ(merged.summary.last_tid, expected.back()->tid);
    expect_answers_agree(merged.open(), expected, random, 30);
  }

  MemoryFile nothing;
  EXPECT_FALSE(merge_segments(
      inputs, [](size_t, DocId, Tid) { return false; }, nothing));
  EXPECT_EQ(nothing.page_count(), 0U);
}

TEST(TopK, SkipsMostBlocksOfACommonTerm) {
  Generator random(1);
  const std::vector<TestRow> rows = random.rows(18000);
  TestSegment stored;
  build(stored, pointers_to(rows));
  const Segment segment = stored.open();
  SegmentStatistics statistics(segment);
  const WeightedQuery query({.kind = Query::Kind::Term, .text = "w0"}, statistics);

  for (const TopKAlgorithm algorithm : {TopKAlgorithm::BlockMaxWand, TopKAlgorithm::MaxScore}) {
    posting_counters = {};
    TopHits top(1);
    rank_docs(segment, Generator::matching(query.query()), query, algorithm, top);
    EXPECT_LT(posting_counters.blocks_decoded, posting_counters.blocks_opened / 3);
  }
}

TEST(Filter, SkipsWhereACommonKeywordIsAbsent) {
  SegmentBuilder builder({{FieldKind::Keyword}});
  RowWriter row;
  for (uint32_t doc = 0; doc < 20000; ++doc) {
    row.start(Tid(doc, 1));
    row.add_keyword(doc / 6400 % 2 == 1 || doc == 19999 ? "tenant" : "other");
    builder.add(row.bytes());
  }
  MemoryFile file;
  const Segment segment(SegmentTop::read(file, builder.finish(file).root, {{FieldKind::Keyword}}),
                        file, nullptr);
  const Filter filter{.kind = Filter::Kind::HasTerm, .terms = {"tenant"}};
  const DocSetPtr docs = matching_docs(segment, filter);
  for (const auto& [from, next] : {std::pair<DocId, DocId>{70, 6400},
                                   {0, 6400},
                                   {4000, 6400},
                                   {6401, 6401},
                                   {12800, 19200},
                                   {19999, 19999}}) {
    EXPECT_EQ(docs->next_candidate(from), next);
  }
}

TEST(Norm, IsExactToFortyAndNeverAboveTheLength) {
  for (uint32_t length = 0; length < 100000; ++length) {
    const uint32_t rounded = length_of_norm(norm_of_length(length));
    ASSERT_LE(rounded, length);
    ASSERT_GE(rounded, length <= 40 ? length : length - length / 8);
    ASSERT_GT(length_of_norm(norm_of_length(length) + 1), length);
  }
}

}  // namespace
}  // namespace winnow::testing

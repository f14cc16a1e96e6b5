// Random rows, queries and filters over one schema, shared by the segment tests and their fuzzer.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "am/segment/builder.hpp"
#include "am/segment/ranking.hpp"
#include "am/segment/row.hpp"
#include "am/segment/word_counts.hpp"
#include "text/query/analyzed_text.hpp"

namespace winnow::testing {

enum : FieldId { kBody, kTitle, kNumber, kKeyword, kTags };

inline Schema test_schema() {
  return {{FieldKind::Text, true},
          {FieldKind::Text, true},
          {FieldKind::Integer},
          {FieldKind::Keyword},
          {FieldKind::KeywordSet}};
}

struct TestRow {
  Tid tid;
  std::vector<uint8_t> bytes;
  std::array<AnalyzedText, 2> texts;
  std::array<bool, 5> is_null{};
  int64_t number = 0;
  std::string keyword;
  std::vector<std::string> tags;
};

class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed) {}

  uint32_t below(uint32_t limit) { return random_() % limit; }

  // Zipfian, so that there are bitmaps, lists of many blocks, and terms in a single doc.
  uint32_t skewed(uint32_t limit) {
    return static_cast<uint32_t>(std::pow(limit, below(1000000) / 1e6)) - 1;
  }
  std::string word() { return "w" + std::to_string(skewed(5000)); }
  std::string keyword() {
    const uint32_t n = skewed(300);
    if (n == 7) return "";
    return std::string(n % 97 == 50 ? 9000 : 1, 'k') + std::to_string(n);
  }

  std::vector<TestRow> rows(uint32_t count) {
    std::vector<TestRow> rows(count);
    uint32_t block = below(10);
    uint16_t offset = 0;
    for (TestRow& row : rows) {
      if (below(20) == 0) block += 1 + skewed(4), offset = 0;
      offset += 1 + skewed(3);
      row.tid = Tid(block, offset);
      fill(row, count);
    }
    return rows;
  }

  Query query(int depth = 2) {
    using enum Query::Kind;
    Query query{.kind = Term, .field = static_cast<uint16_t>(below(4) == 0 ? kTitle : kBody)};
    if (below(8) == 0) query.boost = std::array{0.0F, 0.01F, 3.0F, 1000.0F}[below(4)];
    const uint32_t shape = depth == 0 ? below(10) : 5 + below(15);
    if (shape <= 6) {
      query.text = word();
    } else if (shape == 7) {
      query.kind = Phrase;
      query.distance = skewed(5);
      for (uint32_t i = 0, offset = 0; i < 2 + skewed(3); ++i, offset += 1 + skewed(3)) {
        query.phrase.push_back({"w" + std::to_string(skewed(30)), offset});
      }
      query.is_prefix = below(4) == 0;
      if (!query.is_prefix && query.phrase.back().offset % 2 == 0) {
        for (PhraseTerm& word : query.phrase) word.word_length = 1;
      }
    } else if (shape == 8 && below(2) == 0) {
      query = typed_word(query.field, depth);
    } else if (shape == 8) {
      query.kind = below(2) == 0 ? Prefix : Fuzzy;
      query.distance = 1;
      query.text = word();
    } else if (shape == 9) {
      query.kind = std::array{Nothing, Everything, Term, Term}[below(4)];
      query.text = "absent";
    } else {
      query.kind = shape == 10 ? BestOf : Boolean;
      if (shape == 10 && below(2) == 0) query.relation = Query::Relation::Synonyms;
      const auto add = [&](std::vector<Query>& children, uint32_t count) {
        while (count-- > 0) children.push_back(this->query(below(4) == 0 ? depth - 1 : 0));
      };
      if (shape <= 15 || shape >= 18) add(query.should, 1 + skewed(9));
      if (shape >= 16) add(query.must, shape == 19 ? below(2) : 1 + below(3));
      if (shape == 19) add(query.must_not, below(3));
      if (shape > 10) query.min_should = shape <= 15 ? 1 : shape >= 18 ? below(3) : 0;
    }
    return query;
  }

  // Its readings are of any kind, and in either text.
  Query typed_word(uint16_t field, int depth = 0) {
    using enum Query::Kind;
    const std::string typed = "w" + std::to_string(skewed(300));
    Query word{.kind = BestOf, .relation = Query::Relation::TypedWord};
    word.should = {
        {.kind = Term, .field = field, .text = typed},
        {.kind = Prefix, .tier = Query::kCompletion, .field = field, .text = typed},
        {.kind = Prefix, .tier = Query::kCompletion, .field = kTitle, .boost = 0.5, .text = typed},
        {.kind = Fuzzy, .tier = Query::kTypo, .field = field, .distance = 1, .text = typed + "1"}};
    word.should.back().is_prefix = below(4) == 0;
    word.should.back().distance += below(4) == 0 ? 1 : 0;
    std::erase_if(word.should, [this](const Query&) { return below(3) == 0; });
    do {
      word.should.push_back(below(4) == 0 ? query(depth > 0 ? 1 : 0)
                                          : Query{.kind = Term, .text = this->word()});
      word.should.back().tier = below(3);
    } while (below(3) == 0);
    return word;
  }

  // As someone types it.
  Query typed_words() {
    Query all{.kind = Query::Kind::Boolean};
    for (uint32_t i = 1 + below(3); i > 0; --i) {
      all.must.push_back(below(5) == 0 ? query(0) : typed_word(kBody, 1));
    }
    if (below(4) == 0) all.should.push_back(typed_word(kBody));
    return all;
  }

  Filter filter(int depth = 2) {
    using enum Filter::Kind;
    const FieldId terms_field = below(2) == 0 ? kKeyword : kTags;
    const uint32_t shape = below(depth == 0 ? 7 : 10);
    if (shape == 0) return {.kind = IsNull, .field = static_cast<FieldId>(below(5))};
    if (shape == 1) {
      return {
          .kind = below(2) == 0 ? HasTerm : HasPrefix, .field = terms_field, .terms = {keyword()}};
    }
    if (shape == 2)
      return {.kind = TermRange, .field = terms_field, .terms = {keyword(), keyword()}};
    if (shape == 3) {
      const size_t size = 2 + below(3);
      return {.kind = TermsWhere, .field = terms_field, .accepts = [size](std::string_view term) {
                return term.size() == size;
              }};
    }
    if (shape == 4) return matching(query(1));
    if (shape <= 6) {
      const int64_t low = int64_t{below(1000)} - 500;
      return {.kind = InRanges, .field = kNumber, .ranges = {{low, low + skewed(2000)}}};
    }
    if (shape == 7) return {.kind = Not, .children = {filter(depth - 1)}};
    return {.kind = shape == 8 ? And : Or, .children = {filter(depth - 1), filter(depth - 1)}};
  }

  static Filter matching(const Query& query) {
    return {.kind = Filter::Kind::Matches, .query = std::make_shared<Query>(query)};
  }

 private:
  void fill(TestRow& row, uint32_t row_count) {
    RowWriter writer;
    writer.start(row.tid);
    for (FieldId field = kBody; field <= kTags; ++field) {
      row.is_null[field] = below(field == kTitle ? 3 : 30) == 0;
      if (row.is_null[field]) {
        writer.add_null();
      } else if (field == kNumber) {
        writer.add_integer(row.number = int64_t{below(1000)} - 500);
      } else if (field == kKeyword) {
        writer.add_keyword(row.keyword = keyword());
      } else if (field == kTags) {
        writer.open_terms();
        for (uint32_t i = below(4); i > 0; --i) writer.add_member(row.tags.emplace_back(keyword()));
        writer.close_terms();
      } else {
        // A long row has frequencies past a byte, and a block's positions past a page.
        const bool is_long = below(row_count) < 2 && row_count > 1000;
        add_text(writer, row.texts[field], is_long ? 60000 : skewed(field == kBody ? 70 : 8));
      }
    }
    row.bytes.assign(writer.bytes().begin(), writer.bytes().end());
  }

  void add_text(RowWriter& writer, AnalyzedText& text, uint32_t length) {
    writer.open_terms();
    for (uint32_t i = 0, position = below(2); i < length; ++i) {
      std::string term = word();
      term.reserve(kTermSlack);
      const Token token{term, position};
      writer.add_tokens({&token, 1});
      text.add({&token, 1});
      position += below(4) == 0 ? below(12) : 1;
    }
    writer.close_terms();
    text.finish();
  }

  std::mt19937_64 random_;
};

struct TestSegment {
  Segment open() { return {SegmentTop::read(file, summary.root, test_schema()), file, deleted}; }

  MemoryFile file;
  SegmentSummary summary{};
  std::shared_ptr<DocBitmap> deleted;
};

class SegmentStatistics final : public Statistics {
 public:
  explicit SegmentStatistics(const Segment& segment) : segment_(segment) {}

  FieldStatistics field(uint16_t field) override {
    WordCounts counts{.totals = FieldStatistics{}};
    add_word_counts(segment_, field, counts);
    return adjust(*counts.totals);
  }
  uint64_t doc_frequency(uint16_t field, std::string_view term) override {
    return segment_.terms(field).doc_count_of(term) + term.back() % 4 * other_docs / 8;
  }
  CommonCompletions completions(uint16_t field, const Query& leaf) override {
    CommonCompletions common;
    common.add(segment_.terms(field), leaf);
    return common;
  }

  // As if there were other segments, with longer rows.
  uint64_t other_docs = 0;
  float k1 = 1.2F;
  float b = 0.75F;

 private:
  FieldStatistics adjust(FieldStatistics own) const {
    return {own.docs + other_docs, own.tokens + 500 * other_docs, k1, b};
  }

  const Segment& segment_;
};

struct Hit {
  float score;
  DocId doc;

  bool operator==(const Hit&) const = default;
  bool operator<(const Hit& other) const {
    return score != other.score ? score > other.score : doc < other.doc;
  }
};

class TopHits final : public SegmentCollector {
 public:
  explicit TopHits(size_t k) : k_(k) {}

  void collect(DocId doc, float score) override {
    const Hit hit{score, doc};
    hits.insert(std::upper_bound(hits.begin(), hits.end(), hit), hit);
    hits.resize(std::min(hits.size(), k_));
    if (hits.size() < k_) return;
    set_threshold(ties_may_win_ ? hits.back().score : std::nextafter(hits.back().score, INFINITY));
  }

  bool jump_to(DocId first) override {
    ties_may_win_ = true;
    if (hits.size() < k_) return true;
    const Hit& last = hits.back();
    set_threshold(last.doc < first ? std::nextafter(last.score, INFINITY) : last.score);
    return true;
  }

  // For docs that start again from the first, and so may win a tie.
  TopHits& restarted() {
    if (hits.size() == k_) set_threshold(hits.back().score);
    ties_may_win_ = true;
    return *this;
  }

  std::vector<Hit> hits;

 private:
  size_t k_;
  bool ties_may_win_ = false;
};

}  // namespace winnow::testing

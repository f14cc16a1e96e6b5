// A Keyword field: a term for each value, and a column with each doc's rank in the dictionary.
#include "am/segment/fields/terms.hpp"
#include "text/index/inverter.hpp"

namespace winnow {
namespace {

std::unique_ptr<FieldTop> read_keywords(ByteReader& in, FieldSpec spec, DocId doc_count) {
  ColumnTop ordinals = ColumnTop::read(in, doc_count);
  std::unique_ptr<FieldTop> top = read_terms(in, spec, doc_count);
  top->column = std::move(ordinals);
  return top;
}

void write_top(ColumnWriter& ordinals, const TermFieldTop& terms, TopBytes& top) {
  ordinals.finish().write(top.parts);
  terms.write(top.parts);
}

class KeywordBuilder final : public FieldBuilder {
 public:
  void add(RowReader& row) override {
    const bool has_value = row.open_value();
    if (has_value) terms_.add_token(row.keyword(), 1, false);
    terms_.finish_row(!has_value);
  }

  size_t memory_used() const override { return terms_.memory_used(); }
  size_t memory_to_write() const override { return terms_.memory_to_write(); }

  void write(std::span<const uint32_t> rows, SegmentStreams& streams, TopBytes& top) override {
    const TermFieldTop terms = terms_.write(rows, streams);
    ColumnWriter ordinals(streams.general);
    for (const uint32_t row : rows) {
      const std::optional<TermId> term = terms_.first_term(row);
      ordinals.add(term ? std::optional(static_cast<int64_t>(*term)) : std::nullopt);
    }
    write_top(ordinals, terms, top);
  }

 private:
  Inverter terms_{PostingDetail::Docs};
};

std::unique_ptr<FieldBuilder> build_keywords(FieldSpec /*spec*/) {
  return std::make_unique<KeywordBuilder>();
}

void merge_keywords(const FieldMerge& from, SegmentStreams& streams, TopBytes& top) {
  constexpr uint32_t kNoTerm = UINT32_MAX;
  std::vector<uint32_t> term_ids(from.doc_count(), kNoTerm);
  const TermFieldTop terms = merge_terms(from, streams, {}, term_ids);
  ColumnWriter ordinals(streams.general);
  for (const uint32_t id : term_ids) {
    ordinals.add(id != kNoTerm ? std::optional<int64_t>(id) : std::nullopt);
  }
  write_top(ordinals, terms, top);
}

}  // namespace

const FieldMethods kKeywordMethods{read_keywords, build_keywords, merge_keywords};

}  // namespace winnow

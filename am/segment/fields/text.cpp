// A Text field: terms with frequencies and perhaps positions, and a norm for each doc.
//
// Stop words and overlapping tokens are in the postings, and not in a doc's length. The field's
// total length must stay exact when a merge drops docs, so a section has their number in each.
// It is there even without any, so that a version that cannot read split positions refuses it.
#include <deque>

#include "am/segment/fields/terms.hpp"
#include "am/segment/section.hpp"

namespace winnow {
namespace {

constexpr SectionTag kUncountedTokens = required_section(0);

struct TextTop final : FieldTop {
  Run uncounted;  // a varint a doc; empty if all would be 0
};

std::unique_ptr<FieldTop> read_text(ByteReader& in, FieldSpec spec, DocId doc_count) {
  auto top = std::make_unique<TextTop>();
  top->terms = TermFieldTop::read(in, posting_detail(spec), doc_count);
  while (!in.at_end()) {
    const Section section = Section::read(in);
    if (section.tag != kUncountedTokens) section.skip("a field of a segment");
    ByteReader contents(section.contents);
    if (section.tag == kUncountedTokens) top->uncounted = Run::read(contents);
  }
  return top;
}

class UncountedTokens {
 public:
  void add(uint32_t count) {
    counts_.put_varint(count);
    total_ += count;
  }

  // `terms` has counted them so far.
  void write(TermFieldTop terms, SegmentStreams& streams, TopBytes& top) const {
    check_stored(total_ <= terms.tokens, "a field has a negative length");
    terms.tokens -= total_;
    terms.write(top.parts);
    ByteWriter contents;
    (total_ == 0 ? Run{} : append_run(streams.general, counts_.bytes())).write(contents);
    Section{kUncountedTokens, contents.bytes()}.write(top.sections);
  }

 private:
  ByteWriter counts_;
  uint64_t total_ = 0;
};

class TextBuilder final : public TermsBuilder {
 public:
  using TermsBuilder::TermsBuilder;

  void add(RowReader& row) override {
    TermsBuilder::add(row);
    uncounted_.push_back(row.uncounted());
  }

  size_t memory_used() const override {
    return TermsBuilder::memory_used() + uncounted_.size() * sizeof(uint32_t);
  }

  void write(std::span<const uint32_t> rows, SegmentStreams& streams, TopBytes& top) override {
    const TermFieldTop terms = terms_.write(rows, streams);
    UncountedTokens uncounted;
    for (const uint32_t row : rows) uncounted.add(uncounted_[row]);
    uncounted.write(terms, streams, top);
  }

 private:
  std::deque<uint32_t> uncounted_;  // by row
};

std::unique_ptr<FieldBuilder> build_text(FieldSpec spec) {
  return std::make_unique<TextBuilder>(posting_detail(spec));
}

// A merge takes each input's docs in their order, and so can read the counts as a stream.
class UncountedReader {
 public:
  UncountedReader(const Segment& segment, FieldId field) {
    PageSource& pages = segment.terms(field).pages();
    const Run run = static_cast<const TextTop&>(segment.top().field(field, pages)).uncounted;
    if (run.size == 0) return;
    RunReader reader(pages);
    const Bytes counts = reader.read(run);
    counts_.assign(counts.begin(), counts.end());
  }

  uint32_t count_of(DocId doc) {
    if (counts_.empty()) return 0;
    ByteReader in(Bytes(counts_).subspan(offset_));
    uint32_t count = 0;
    for (; next_ <= doc; ++next_) count = in.get_varint32();
    offset_ = counts_.size() - in.remaining();
    return count;
  }

 private:
  std::vector<uint8_t> counts_;
  size_t offset_ = 0;
  DocId next_ = 0;
};

void merge_text(const FieldMerge& from, SegmentStreams& streams, TopBytes& top) {
  std::vector<uint8_t> merged(from.doc_count());
  for_each_source(
      from.inputs, from.map, [&](const Segment& input) { return input.terms(from.field).norms(); },
      [&](DocId doc, PagedArrayReader& norms, DocId source) { merged[doc] = *norms.at(source); });
  const TermFieldTop terms = merge_terms(from, streams, merged);

  UncountedTokens uncounted;
  for_each_source(
      from.inputs, from.map,
      [&](const Segment& input) { return UncountedReader(input, from.field); },
      [&](DocId /*doc*/, UncountedReader& counts, DocId source) {
        uncounted.add(counts.count_of(source));
      });
  uncounted.write(terms, streams, top);
}

}  // namespace

const FieldMethods kTextMethods{read_text, build_text, merge_text};

}  // namespace winnow

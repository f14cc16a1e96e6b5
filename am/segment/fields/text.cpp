// A Text field: terms with frequencies and perhaps positions, and a norm for each doc.
//
// Stop words and overlapping tokens are in the postings, and not in a doc's length. The field's
// total length must stay exact when a merge drops docs, so a section has the bits of each length
// that its norm leaves out. A segment of the first version lacks it, and so does what is merged
// from one. Their analyzer counts every token, so the postings tell the total.
#include "am/segment/fields/text.hpp"

#include <algorithm>

#include "am/segment/fields/terms.hpp"
#include "am/segment/section.hpp"
#include "text/index/norm.hpp"
#include "text/index/word_cache.hpp"

namespace winnow {
namespace {

constexpr SectionTag kExactLengths = required_section(0);

struct TextTop final : FieldTop {
  std::optional<Run> length_bits;
};

std::unique_ptr<FieldTop> read_text(ByteReader& in, FieldSpec spec, DocId doc_count) {
  auto top = std::make_unique<TextTop>();
  top->terms = TermFieldTop::read(in, posting_detail(spec), doc_count);
  while (!in.at_end()) {
    const Section section = Section::read(in);
    if (section.tag != kExactLengths) section.skip("a field of a segment");
    ByteReader contents(section.contents);
    if (section.tag == kExactLengths) top->length_bits = Run::read(contents);
  }
  return top;
}

class LengthWriter {
 public:
  void add(uint32_t length) {
    const uint8_t norm = norm_of_length(length);
    bits_.put(length - length_of_norm(norm), bits_lost_by(norm));
    total_ += length;
  }

  void write(TermFieldTop terms, SegmentStreams& streams, TopBytes& top) const {
    terms.tokens = total_;
    terms.write(top.parts);
    ByteWriter contents;
    append_run(streams.general, bits_.bytes()).write(contents);
    Section{kExactLengths, contents.bytes()}.write(top.sections);
  }

 private:
  BitWriter bits_;
  uint64_t total_ = 0;
};

class TextBuilder : public TermsBuilder {
 public:
  using TermsBuilder::TermsBuilder;

  void write(std::span<const uint32_t> rows, SegmentStreams& streams, TopBytes& top) override {
    const TermFieldTop terms = terms_.write(rows, streams);
    LengthWriter lengths;
    for (const uint32_t row : rows) lengths.add(terms_.length(row));
    lengths.write(terms, streams, top);
  }
};

class AnalyzingBuilder final : public TextBuilder {
 public:
  AnalyzingBuilder(PostingDetail detail, Analyzer& analyzer)
      : TextBuilder(detail), words_(analyzer, terms_) {}

  void add(RowReader& row) override {
    if (!row.open_value()) return terms_.finish_row(true);
    words_.add_row(row.keyword());
  }

  size_t memory_used() const override { return terms_.memory_used() + words_.memory_used(); }
  size_t memory_to_write() const override {
    return std::max(terms_.memory_to_write(), words_.memory_used()) - words_.memory_used();
  }

  void write(std::span<const uint32_t> rows, SegmentStreams& streams, TopBytes& top) override {
    words_.release();
    TextBuilder::write(rows, streams, top);
  }

 private:
  WordCache words_;
};

std::unique_ptr<FieldBuilder> build_text(FieldSpec spec) {
  return std::make_unique<TextBuilder>(posting_detail(spec));
}

const std::optional<Run>& length_bits_of(const Segment& segment, FieldId field) {
  PageSource& pages = segment.terms(field).pages();
  return static_cast<const TextTop&>(segment.top().field(field, pages)).length_bits;
}

// A merge takes each input's docs in their order, and so can read the lengths as a stream.
class LengthReader {
 public:
  LengthReader(TermField field, Run bits)
      : norms_(field.norms()), run_(field.pages()), bits_(run_.read(bits)) {}

  uint32_t length_of(DocId doc) {
    uint32_t length = 0;
    for (; next_ <= doc; ++next_) {
      const uint8_t norm = *norms_.at(next_);
      length = length_of_norm(norm) + bits_.get(bits_lost_by(norm));
    }
    return length;
  }

 private:
  PagedArrayReader norms_;
  RunReader run_;
  BitReader bits_;
  DocId next_ = 0;
};

void merge_text(const FieldMerge& from, SegmentStreams& streams, TopBytes& top) {
  std::vector<uint8_t> merged(from.doc_count());
  for_each_source(
      from.inputs, from.map, [&](const Segment& input) { return input.terms(from.field).norms(); },
      [&](DocId doc, PagedArrayReader& norms, DocId source) { merged[doc] = *norms.at(source); });
  const TermFieldTop terms = merge_terms(from, streams, merged);

  const auto has_lengths = [&](const Segment* input) {
    return length_bits_of(*input, from.field).has_value();
  };
  if (!std::all_of(from.inputs.begin(), from.inputs.end(), has_lengths)) {
    return terms.write(top.parts);
  }
  LengthWriter lengths;
  for_each_source(
      from.inputs, from.map,
      [&](const Segment& input) {
        return std::make_unique<LengthReader>(input.terms(from.field),
                                              length_bits_of(input, from.field).value());
      },
      [&](DocId /*doc*/, const auto& reader, DocId source) {
        lengths.add(reader->length_of(source));
      });
  lengths.write(terms, streams, top);
}

}  // namespace

const FieldMethods kTextMethods{read_text, build_text, merge_text};

std::unique_ptr<FieldBuilder> build_unanalyzed_text(FieldSpec spec, Analyzer& analyzer) {
  return std::make_unique<AnalyzingBuilder>(posting_detail(spec), analyzer);
}

}  // namespace winnow

// A KeywordSet field: terms whose postings have only docs, and the docs that repeat a term.
#include "am/segment/fields/keyword_set.hpp"

#include "am/segment/fields/terms.hpp"
#include "am/segment/section.hpp"

namespace winnow {
namespace {

constexpr SectionTag kRepeatsSection = optional_section(1);

struct SetTop final : FieldTop {
  size_t memory_used() const override {
    return FieldTop::memory_used() + (repeats ? repeats->memory_used() : 0);
  }

  std::optional<DocBitmap> repeats;
};

std::unique_ptr<FieldTop> read_sets(ByteReader& in, FieldSpec spec, DocId doc_count) {
  auto top = std::make_unique<SetTop>();
  top->terms = TermFieldTop::read(in, posting_detail(spec), doc_count);
  while (!in.at_end()) {
    const Section section = Section::read(in);
    if (section.tag == kRepeatsSection) {
      top->repeats = DocBitmap::deserialize(section.contents, doc_count);
    } else {
      section.skip("a field of a segment");
    }
  }
  return top;
}

void write_repeats(const DocBitmap& repeats, TopBytes& top) {
  Section{kRepeatsSection, repeats.serialize()}.write(top.sections);
}

class SetBuilder final : public TermsBuilder {
 public:
  using TermsBuilder::TermsBuilder;

  void write(std::span<const uint32_t> rows, SegmentStreams& streams, TopBytes& top) override {
    const TermFieldTop terms = terms_.write(rows, streams);
    terms.write(top.parts);
    write_repeats(terms_.docs_with_repeats(rows, terms.dictionary.term_count), top);
  }
};

std::unique_ptr<FieldBuilder> build_sets(FieldSpec spec) {
  return std::make_unique<SetBuilder>(posting_detail(spec));
}

void merge_sets(const FieldMerge& from, SegmentStreams& streams, TopBytes& top) {
  merge_terms(from, streams).write(top.parts);
  DocBitmap repeats;
  for_each_source(
      from.inputs, from.map,
      [&](const Segment& input) { return docs_with_repeats(input, from.field); },
      [&](DocId doc, const DocBitmap* known, DocId source) {
        if (known == nullptr || known->contains(source)) repeats.add(doc);
      });
  write_repeats(repeats, top);
}

}  // namespace

const FieldMethods kKeywordSetMethods{read_sets, build_sets, merge_sets};

const DocBitmap* docs_with_repeats(const Segment& segment, FieldId field) {
  const FieldTop& top = segment.top().field(field, segment.terms(field).pages());
  const std::optional<DocBitmap>& repeats = static_cast<const SetTop&>(top).repeats;
  return repeats ? &*repeats : nullptr;
}

}  // namespace winnow

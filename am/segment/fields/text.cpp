// A Text field: terms with frequencies and perhaps positions, and a norm for each doc.
#include "am/segment/fields/terms.hpp"

namespace winnow {
namespace {

void merge_text(const FieldMerge& from, SegmentStreams& streams, TopBytes& top) {
  std::vector<uint8_t> merged(from.doc_count());
  for_each_source(
      from.inputs, from.map, [&](const Segment& input) { return input.terms(from.field).norms(); },
      [&](DocId doc, PagedArrayReader& norms, DocId source) { merged[doc] = *norms.at(source); });
  merge_terms(from, streams, merged).write(top.parts);
}

}  // namespace

const FieldMethods kTextMethods{read_terms, build_terms, merge_text};

}  // namespace winnow

// A KeywordSet field: terms whose postings have only docs.
#include "am/segment/fields/terms.hpp"

namespace winnow {
namespace {

void merge_sets(const FieldMerge& from, SegmentStreams& streams, TopBytes& top) {
  merge_terms(from, streams).write(top.parts);
}

}  // namespace

const FieldMethods kKeywordSetMethods{read_terms, build_terms, merge_sets};

}  // namespace winnow

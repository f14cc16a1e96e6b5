// What the kinds of field that have terms share.
#pragma once

#include "am/segment/field.hpp"

namespace winnow {

// These two are for a field that has any number of terms a row, and no other part.
std::unique_ptr<FieldTop> read_terms(ByteReader& in, FieldSpec spec, DocId doc_count);
std::unique_ptr<FieldBuilder> build_terms(FieldSpec spec);

// Merges the dictionaries, postings and NULLs. `norms` is as for a TermFieldWriter. Unless it is
// empty, `term_ids` learns the term of each doc that has one.
TermFieldTop merge_terms(const FieldMerge& from, SegmentStreams& streams, Bytes norms = {},
                         std::span<uint32_t> term_ids = {});

}  // namespace winnow

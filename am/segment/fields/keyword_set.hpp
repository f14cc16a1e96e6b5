// What only a KeywordSet field can tell.
#pragma once

#include "am/segment/segment.hpp"

namespace winnow {

// Postings list a doc once however often its row has the member. These docs include all whose rows
// repeat one. Null for a segment that does not say, where any may.
const DocBitmap* docs_with_repeats(const Segment& segment, FieldId field);

}  // namespace winnow

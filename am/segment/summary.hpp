// What whoever stores a segment must remember about it.
#pragma once

#include "columnar/doc_set.hpp"
#include "columnar/page.hpp"
#include "columnar/page_directory.hpp"

namespace winnow {

// The last window ends before kNoDoc.
inline constexpr DocId kMaxSegmentDocs = window_start(kNoDoc);

struct SegmentSummary {
  PageNo root;  // where opening it starts
  DocId doc_count;
  Tid first_tid;
  Tid last_tid;
};

}  // namespace winnow

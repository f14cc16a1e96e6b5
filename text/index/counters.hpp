// How much work this process has done on postings. EXPLAIN reports the difference across a scan.
#pragma once

#include <cstdint>

namespace winnow {

struct PostingCounters {
  uint64_t blocks_opened = 0;   // in all the lists that cursors were opened on
  uint64_t blocks_decoded = 0;  // a block that is visited twice counts twice
};

inline PostingCounters posting_counters;

}  // namespace winnow

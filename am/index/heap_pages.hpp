// Judges the rows of a heap page under one lock, and tells later whether the page has changed.
#pragma once

#include <array>
#include <span>

#include "am/pg/boundary.hpp"

extern "C" {
#include "access/xlogdefs.h"
#include "storage/block.h"
#include "storage/buf.h"
#include "storage/off.h"
#include "utils/relcache.h"
#include "utils/snapshot.h"
}

namespace winnow {

// A table page, and where and in which state it was last read.
struct PageStamp {
  BlockNumber block;
  Buffer buffer = InvalidBuffer;
  XLogRecPtr lsn = InvalidXLogRecPtr;
};

struct Verdict {
  bool visible;
  // It rests on finished transactions alone. For all later snapshots an invisible row then stays
  // so, and a visible one does until its page changes.
  bool settled;
};

class HeapPages {
 public:
  // The table has heap pages, and the snapshot is an MVCC one.
  HeapPages(Relation table, Snapshot snapshot);

  // Gives a verdict on the row that an index finds at each offset.
  PageStamp judge(BlockNumber block, std::span<const OffsetNumber> offsets,
                  Verdict* verdicts) const;

  // Whether every change to a row moves its page's LSN.
  bool are_logged() const { return logged_; }

  // For a stamp of a logged page. It may err toward false, and takes no pin and no content lock.
  bool is_unchanged(const PageStamp& stamp) const;
  static void prefetch(const PageStamp& stamp);

 private:
  Relation table_;
  Snapshot snapshot_;
  bool logged_;
  std::array<uint32_t, 4> fork_;  // the start of its pages' buffer tags
};

}  // namespace winnow

// Checks the visibility of the rows of a heap page under one lock, and tells later whether the page
// has changed.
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

struct RowVisibility {
  bool visible;
  // It rests on finished transactions alone. For all later snapshots an invisible row then stays
  // so, and a visible one does until its page changes. A row that another session has deleted in
  // a transaction that is still open is visible, but not final: its COMMIT changes no page.
  bool is_final;
};

class HeapPages {
 public:
  // The table has heap pages, and the snapshot is an MVCC one.
  HeapPages(Relation table, Snapshot snapshot);

  // Checks the row that an index finds at each offset.
  PageStamp check_rows(BlockNumber block, std::span<const OffsetNumber> offsets,
                       RowVisibility* rows) const;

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

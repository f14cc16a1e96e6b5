// A private copy of a table's page, which VACUUM reads without holding a lock or a pin.
#pragma once

#include "am/pg/versions.hpp"

extern "C" {
#include "access/htup_details.h"
#include "commands/vacuum.h"
#include "storage/bufmgr.h"
}

namespace winnow {

class PageCopy {
  using Page = ::Page;  // the one that PostgreSQL's macros mean

 public:
  void read(Relation table, BlockNumber block, BufferAccessStrategy strategy) {
    pg_call([&] {
      WINNOW_VACUUM_DELAY_POINT();
      const Buffer buffer = ReadBufferExtended(table, MAIN_FORKNUM, block, RBM_NORMAL, strategy);
      LockBuffer(buffer, BUFFER_LOCK_SHARE);
      copy(buffer);
      UnlockReleaseBuffer(buffer);
    });
  }
  void copy(Buffer buffer) { memcpy(bytes_.data, BufferGetPage(buffer), BLCKSZ); }

  Page page() { return bytes_.data; }
  OffsetNumber last_offset() { return PageGetMaxOffsetNumber(page()); }

  // Has no data where the line pointer leads to no tuple.
  HeapTupleData tuple(OffsetNumber offset) {
    HeapTupleData tuple{};
    if (offset > last_offset() || !ItemIdIsNormal(PageGetItemId(page(), offset))) return tuple;
    tuple.t_len = ItemIdGetLength(PageGetItemId(page(), offset));
    tuple.t_data =
        reinterpret_cast<HeapTupleHeader>(PageGetItem(page(), PageGetItemId(page(), offset)));
    return tuple;
  }

 private:
  PGAlignedBlock bytes_;
};

}  // namespace winnow

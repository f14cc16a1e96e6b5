// What the files that write heap's WAL records themselves have in common. These are PostgreSQL C,
// and may raise.
#pragma once

#include "am/pg/boundary.hpp"

extern "C" {
#include "access/heapam_xlog.h"
#include "access/htup_details.h"
#include "access/visibilitymap.h"
#include "access/xloginsert.h"
#include "storage/bufmgr.h"
}

namespace winnow {

// A tuple as a record has it. This must last until the record is inserted.
class LoggedTuple {
 public:
  explicit LoggedTuple(HeapTuple tuple)
      : header_{tuple->t_data->t_infomask2, tuple->t_data->t_infomask, tuple->t_data->t_hoff},
        rest_(reinterpret_cast<char*>(tuple->t_data) + SizeofHeapTupleHeader),
        rest_bytes_(static_cast<int>(tuple->t_len - SizeofHeapTupleHeader)) {}

  void register_as_data() {
    XLogRegisterData(reinterpret_cast<char*>(&header_), SizeOfHeapHeader);
    XLogRegisterData(rest_, rest_bytes_);
  }
  void register_with_first_block() {
    XLogRegisterBufData(0, reinterpret_cast<char*>(&header_), SizeOfHeapHeader);
    XLogRegisterBufData(0, rest_, rest_bytes_);
  }

 private:
  xl_heap_header header_;
  char* rest_;
  int rest_bytes_;
};

// Takes the page's exclusive lock. If it is all-visible, `map` then has its part of the visibility
// map, which cannot be read under that lock.
inline void lock_page_and_pin_map(Relation relation, Buffer buffer, Buffer* map) {
  const BlockNumber block = BufferGetBlockNumber(buffer);
  LockBuffer(buffer, BUFFER_LOCK_EXCLUSIVE);
  if (!PageIsAllVisible(BufferGetPage(buffer)) || visibilitymap_pin_ok(block, *map)) return;
  LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
  visibilitymap_pin(relation, block, map);
  LockBuffer(buffer, BUFFER_LOCK_EXCLUSIVE);
}

// In a critical section.
inline void log_map_page(Buffer map) {
  LockBuffer(map, BUFFER_LOCK_EXCLUSIVE);
  MarkBufferDirty(map);
  log_newpage_buffer(map, false);
  LockBuffer(map, BUFFER_LOCK_UNLOCK);
}

}  // namespace winnow

// The stub's own record is hidden from decoding, and a second insert record has the whole row. That
// one must change nothing when it is replayed. A record that has an image of its page is replayed
// by restoring the image, so it is given that of an empty page of the table, which takes 24 bytes.
#include "am/table/logged_insert.hpp"

#include "am/pg/versions.hpp"
#include "am/table/heap_records.hpp"

extern "C" {
#include "access/heaptoast.h"
#include "access/hio.h"
#include "miscadmin.h"
#include "storage/freespace.h"
#include "utils/rel.h"
}

namespace winnow {
namespace {

// A vacuumed page keeps a line pointer or so.
constexpr Size kEmptyPageSpace = MaxHeapTupleSize - 64;

Buffer lock_empty_page(Relation table, BlockNumber block) {
  const BlockNumber target = RelationGetTargetBlock(table);
  // The table may have been truncated since.
  if (block >= RelationGetNumberOfBlocks(table)) block = InvalidBlockNumber;
  RelationSetTargetBlock(table, block);
  Buffer map = InvalidBuffer;
  const Buffer buffer =
      WINNOW_BUFFER_FOR_TUPLE(table, kEmptyPageSpace, InvalidBuffer, &map, nullptr);
  RelationSetTargetBlock(table, target);
  if (BufferIsValid(map)) ReleaseBuffer(map);
  return buffer;
}

}  // namespace

HeapTuple row_to_log(TupleTableSlot* slot) {
  slot_getallattrs(slot);
  HeapTuple row =
      toast_build_flattened_tuple(slot->tts_tupleDescriptor, slot->tts_values, slot->tts_isnull);
  return row->t_len <= PG_UINT16_MAX ? row : nullptr;
}

void log_inserted_row(Relation table, HeapTuple row, BlockNumber* empty_block) {
  const Buffer buffer = lock_empty_page(table, *empty_block);
  xl_heap_insert record{.offnum = InvalidOffsetNumber, .flags = XLH_INSERT_CONTAINS_NEW_TUPLE};
  LoggedTuple logged(row);

  START_CRIT_SECTION();
  MarkBufferDirty(buffer);
  XLogBeginInsert();
  XLogRegisterData(reinterpret_cast<char*>(&record), SizeOfHeapInsert);
  XLogRegisterBuffer(0, buffer, REGBUF_STANDARD | REGBUF_FORCE_IMAGE | REGBUF_KEEP_DATA);
  logged.register_with_first_block();
  XLogSetRecordFlags(XLOG_INCLUDE_ORIGIN);
  const XLogRecPtr end = XLogInsert(RM_HEAP_ID, XLOG_HEAP_INSERT);
  PageSetLSN(BufferGetPage(buffer), end);
  END_CRIT_SECTION();

  const BlockNumber block = BufferGetBlockNumber(buffer);
  UnlockReleaseBuffer(buffer);
  // Inserts may fill it, so that a load leaves no more than one page empty.
  if (std::exchange(*empty_block, block) != block) {
    RecordPageWithFreeSpace(table, block, kEmptyPageSpace);
  }
}

}  // namespace winnow

// Updates and deletes rows that may be stubs.
//
// heap_update() compares the old and the new row to choose the lock, whether the update is HOT and
// whether to log the old key, and would read a stub as NULLs. So the rows are compared here, and
// for the length of the call the relation's sets of indexed columns are replaced by sets that make
// heap come to the same conclusions: {ctid} always counts as changed, and {tableoid} never does.
#include "am/table/callbacks.hpp"
#include "am/table/group_writer.hpp"
#include "am/table/packed_row.hpp"

extern "C" {
#include "access/sysattr.h"
#include "catalog/catalog.h"
#include "catalog/pg_publication.h"
#include "storage/bufmgr.h"
#include "utils/datum.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
}

namespace winnow {
namespace {

constexpr int member_of(int attribute) { return attribute - FirstLowInvalidHeapAttributeNumber; }

constexpr int kChanged = member_of(SelfItemPointerAttributeNumber);
constexpr int kUnchanged = member_of(TableOidAttributeNumber);

using ColumnSet = Bitmapset* RelationData::*;
constexpr ColumnSet kComparedSets[] = {WINNOW_INDEXED_COLUMN_SETS, &RelationData::rd_keyattr};

// The pin keeps VACUUM from packing the row between this look at it and heap's.
struct PinnedRow {
  HeapTupleData tuple;
  Buffer buffer;
  bool is_packed;
};

PinnedRow pin_row(Relation table, ItemPointer tid) {
  PinnedRow row{};
  row.tuple.t_self = *tid;
  row.is_packed =
      heap_fetch(table, SnapshotAny, &row.tuple, &row.buffer, false) && is_stub(&row.tuple);
  return row;
}

void unpin_row(const PinnedRow& row) {
  if (BufferIsValid(row.buffer)) ReleaseBuffer(row.buffer);
}

// As for heap, an index on the whole row always counts as changed.
Bitmapset* changed_columns(Relation table, const PinnedRow& old_row, TupleTableSlot* new_row) {
  TupleDesc columns = RelationGetDescr(table);
  MemoryContext scratch =
      AllocSetContextCreateInternal(CurrentMemoryContext, "winnow old row", ALLOCSET_DEFAULT_SIZES);
  auto* values = static_cast<Datum*>(MemoryContextAlloc(scratch, sizeof(Datum) * columns->natts));
  auto* is_null = static_cast<bool*>(MemoryContextAlloc(scratch, columns->natts));
  read_packed_row(PackedRow::of(table, old_row.tuple.t_data), columns,
                  first_columns(columns->natts), values, is_null, scratch);
  slot_getallattrs(new_row);

  Bitmapset* changed = bms_make_singleton(member_of(InvalidAttrNumber));
  for (int i = 0; i < columns->natts; ++i) {
    const Form_pg_attribute column = TupleDescAttr(columns, i);
    const bool same =
        is_null[i] || new_row->tts_isnull[i]
            ? is_null[i] == new_row->tts_isnull[i]
            : datum_image_eq(values[i], new_row->tts_values[i], column->attbyval, column->attlen);
    if (!same) changed = bms_add_member(changed, member_of(i + 1));
  }
  MemoryContextDelete(scratch);
  return changed;
}

// `changed` is null for a DELETE.
void refuse_if_old_values_are_published(Relation table, const Bitmapset* changed) {
  if (!RelationIsLogicallyLogged(table)) return;
  PublicationDesc published;
  RelationBuildPublicationDesc(table, &published);
  if (!(changed != nullptr ? published.pubactions.pubupdate : published.pubactions.pubdelete)) {
    return;
  }
  if (changed != nullptr && table->rd_rel->relreplident != REPLICA_IDENTITY_FULL) {
    Bitmapset* identity = RelationGetIndexAttrBitmap(table, INDEX_ATTR_BITMAP_IDENTITY_KEY);
    const bool identity_changed = bms_overlap(identity, changed);
    bms_free(identity);
    if (!identity_changed) return;
  }
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("cannot publish the old values of a packed row of table \"%s\"",
                 RelationGetRelationName(table)),
          errdetail("The row was packed before the table was published."),
          errhint("Run VACUUM FULL on the table, which unpacks a published table."));
}

struct OwnSets {
  Bitmapset* compared[lengthof(kComparedSets)];
  Bitmapset* identity;
};

// Nothing may read the catalogs between this and heap's call, or the sets could be rebuilt.
OwnSets lend_sets(Relation table, const Bitmapset* changed) {
  MemoryContext outer = MemoryContextSwitchTo(CacheMemoryContext);
  OwnSets sets{};
  for (size_t i = 0; i < lengthof(kComparedSets); ++i) {
    const bool differs = bms_overlap(table->*kComparedSets[i], changed);
    sets.compared[i] = bms_make_singleton(differs ? kChanged : kUnchanged);
  }
  MemoryContextSwitchTo(outer);
  for (size_t i = 0; i < lengthof(kComparedSets); ++i) {
    std::swap(sets.compared[i], table->*kComparedSets[i]);
  }
  std::swap(sets.identity, table->rd_idattr);
  return sets;
}

// If the relation's entry was rebuilt meanwhile, it has freed what it was lent.
void restore_sets(Relation table, OwnSets sets) {
  if (bms_is_member(kChanged, table->rd_keyattr) || bms_is_member(kUnchanged, table->rd_keyattr)) {
    for (size_t i = 0; i < lengthof(kComparedSets); ++i) {
      std::swap(sets.compared[i], table->*kComparedSets[i]);
    }
    std::swap(sets.identity, table->rd_idattr);
  }
  for (Bitmapset* set : sets.compared) bms_free(set);
  bms_free(sets.identity);
}

template <class Modify>
TM_Result modify_stub(Relation table, const Bitmapset* changed, Modify modify) {
  refuse_if_old_values_are_published(table, changed);
  GetCurrentTransactionId();
  bms_free(RelationGetIndexAttrBitmap(table, INDEX_ATTR_BITMAP_KEY));  // computes all the sets
  if (!WINNOW_HAS_INDEXED_COLUMN_SETS(table)) return modify();

  const OwnSets own = lend_sets(table, changed);
  volatile TM_Result result = TM_Ok;
  PG_TRY();
  { result = modify(); }
  PG_FINALLY();
  { restore_sets(table, own); }
  PG_END_TRY();
  return result;
}

}  // namespace

TM_Result update_row(Relation table, ItemPointer tid, TupleTableSlot* slot, CommandId command,
                     Snapshot snapshot, Snapshot crosscheck, bool wait, TM_FailureData* failure,
                     LockTupleMode* lock_mode, WINNOW_UPDATE_INDEXES* update_indexes) {
  const auto update = [&] {
    return heap_routine().tuple_update(table, tid, slot, command, snapshot, crosscheck, wait,
                                       failure, lock_mode, update_indexes);
  };
  const PinnedRow row = pin_row(table, tid);
  Bitmapset* changed = row.is_packed ? changed_columns(table, row, slot) : nullptr;
  const TM_Result result = row.is_packed ? modify_stub(table, changed, update) : update();
  bms_free(changed);
  unpin_row(row);
  return result;
}

// heap_delete() looks at the values only to log the old key.
TM_Result delete_row(Relation table, ItemPointer tid, CommandId command, Snapshot snapshot,
                     Snapshot crosscheck, bool wait, TM_FailureData* failure,
                     bool moves_partition) {
  const auto remove = [&] {
    return heap_routine().tuple_delete(table, tid, command, snapshot, crosscheck, wait, failure,
                                       moves_partition);
  };
  if (!RelationIsLogicallyLogged(table)) return remove();
  const PinnedRow row = pin_row(table, tid);
  const TM_Result result = row.is_packed ? modify_stub(table, nullptr, remove) : remove();
  unpin_row(row);
  return result;
}

}  // namespace winnow

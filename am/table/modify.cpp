// Updates and deletes rows that may be stubs.
//
// heap_update() compares the old and the new row to choose the lock, whether the update is HOT and
// whether to log the old key, and would read a stub as NULLs. So the rows are compared here, and
// for the length of the call the relation's sets of indexed columns are replaced by sets that make
// heap come to the same conclusions: {ctid} always counts as changed, and {tableoid} never does.
// A change whose old key must be logged goes to logged_change.cpp instead.
#include <algorithm>

#include "am/table/callbacks.hpp"
#include "am/table/logged_change.hpp"
#include "am/table/packed_row.hpp"

extern "C" {
#include "access/sysattr.h"
#include "catalog/catalog.h"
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

// The columns that are not wanted are NULL.
struct OldValues {
  OldValues(Relation table, const PinnedRow& row, ColumnList wanted) {
    TupleDesc columns = RelationGetDescr(table);
    values = static_cast<Datum*>(palloc0(sizeof(Datum) * columns->natts));
    is_null = static_cast<bool*>(memset(palloc(columns->natts), true, columns->natts));
    read_packed_row(PackedRow::of(table, row.tuple.t_data), columns, wanted, values, is_null,
                    CurrentMemoryContext);
  }

  Datum* values;
  bool* is_null;
};

// As for heap, an index on the whole row always counts as changed.
Bitmapset* changed_columns(Relation table, const PinnedRow& old_row, TupleTableSlot* new_row) {
  TupleDesc columns = RelationGetDescr(table);
  const auto [values, is_null] = OldValues(table, old_row, first_columns(columns->natts));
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
  return changed;
}

// The old key that a heap would log, or null. `changed` is null for a DELETE.
HeapTuple old_key_to_log(Relation table, const PinnedRow& row, const Bitmapset* changed) {
  if (!RelationIsLogicallyLogged(table)) return nullptr;
  const Bitmapset* key = table->rd_rel->relreplident == REPLICA_IDENTITY_FULL
                             ? bms_make_singleton(member_of(InvalidAttrNumber))
                             : RelationGetIndexAttrBitmap(table, INDEX_ATTR_BITMAP_IDENTITY_KEY);
  if (changed != nullptr ? !bms_overlap(key, changed) : bms_is_empty(key)) return nullptr;
  TupleDesc columns = RelationGetDescr(table);
  const OldValues old(table, row, listed_columns(key, columns->natts));
  return heap_form_tuple(columns, old.values, old.is_null);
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

template <class Update>
TM_Result update_with_lent_sets(Relation table, const Bitmapset* changed, Update update) {
  GetCurrentTransactionId();
  bms_free(RelationGetIndexAttrBitmap(table, INDEX_ATTR_BITMAP_KEY));  // computes all the sets
  if (!WINNOW_HAS_INDEXED_COLUMN_SETS(table)) return update();

  const OwnSets own = lend_sets(table, changed);
  volatile TM_Result result = TM_Ok;
  PG_TRY();
  { result = update(); }
  PG_FINALLY();
  { restore_sets(table, own); }
  PG_END_TRY();
  return result;
}

// Calls `change(row)`, in a memory context of its own, if the row is a stub, and else `in_heap()`.
template <class InHeap, class Change>
TM_Result change_row(Relation table, ItemPointer tid, InHeap in_heap, Change change) {
  const PinnedRow row = pin_row(table, tid);
  TM_Result result = TM_Ok;
  if (row.is_packed) {
    MemoryContext outer = MemoryContextSwitchTo(AllocSetContextCreateInternal(
        CurrentMemoryContext, "winnow old row", ALLOCSET_DEFAULT_SIZES));
    result = change(row);
    MemoryContextDelete(MemoryContextSwitchTo(outer));
  } else {
    result = in_heap();
  }
  if (BufferIsValid(row.buffer)) ReleaseBuffer(row.buffer);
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
  return change_row(table, tid, update, [&](const PinnedRow& row) {
    const Bitmapset* changed = changed_columns(table, row, slot);
    HeapTuple old_key = old_key_to_log(table, row, changed);
    if (old_key == nullptr) return update_with_lent_sets(table, changed, update);

    const Bitmapset* keys = RelationGetIndexAttrBitmap(table, INDEX_ATTR_BITMAP_KEY);
    const bool may_be_hot = std::ranges::none_of(
        kComparedSets, [&](ColumnSet set) { return bms_overlap(table->*set, changed); });
    *lock_mode = bms_overlap(keys, changed) ? LockTupleExclusive : LockTupleNoKeyExclusive;
    HeapTuple new_row = ExecFetchSlotHeapTuple(slot, true, nullptr);
    const TM_Result result = update_with_old_key(
        {table, tid, old_key, command, crosscheck, wait, failure}, new_row, *lock_mode, may_be_hot);
    slot->tts_tableOid = RelationGetRelid(table);
    slot->tts_tid = new_row->t_self;
    const bool needs_entries = result == TM_Ok && !HeapTupleIsHeapOnly(new_row);
    *update_indexes = needs_entries ? WINNOW_UPDATE_ALL_INDEXES : WINNOW_UPDATE_INDEXES{};
    return result;
  });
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
  return change_row(table, tid, remove, [&](const PinnedRow& row) {
    HeapTuple old_key = old_key_to_log(table, row, nullptr);
    if (old_key == nullptr) return remove();
    return delete_with_old_key({table, tid, old_key, command, crosscheck, wait, failure},
                               moves_partition);
  });
}

}  // namespace winnow

#include "am/table/slot.hpp"

#include <algorithm>

#include "am/table/packed_row.hpp"
#include "am/table/sample.hpp"

extern "C" {
#include "utils/memutils.h"
}

namespace winnow {
namespace {

// The two slots share their arrays of values.
struct ColumnarSlot {
  TupleTableSlot base;
  BufferHeapTupleTableSlot heap;
  PackedRow packed;       // `packed.stub` is null unless `heap` holds a stub, and so a pin
  HeapTuple unpacked;     // the stub's row as a plain tuple, once someone has asked for one
  MemoryContext decoded;  // the stub's values
  bool is_sample;
  bool is_restricted;
  ColumnList restriction;
};

ColumnarSlot* columnar(TupleTableSlot* slot) {
  Assert(slot->tts_ops == &kColumnarSlot);
  return reinterpret_cast<ColumnarSlot*>(slot);
}

// The executor sets a descriptor, and stores virtual rows, without telling the slot.
TupleTableSlot* inner(TupleTableSlot* slot) {
  TupleTableSlot* heap = &columnar(slot)->heap.base.base;
  heap->tts_tupleDescriptor = slot->tts_tupleDescriptor;
  heap->tts_values = slot->tts_values;
  heap->tts_isnull = slot->tts_isnull;
  if (TTS_EMPTY(heap) && !TTS_EMPTY(slot)) ExecStoreVirtualTuple(heap);
  return heap;
}

bool holds_stub(TupleTableSlot* slot) { return columnar(slot)->packed.stub != nullptr; }

void forget_stub(ColumnarSlot* slot) {
  slot->packed.stub = nullptr;
  if (slot->unpacked != nullptr) heap_freetuple(std::exchange(slot->unpacked, nullptr));
  if (slot->decoded != nullptr) MemoryContextReset(slot->decoded);
}

// `tuple` is in the slot's memory, and now the slot's to free.
void own_tuple(TupleTableSlot* slot, HeapTuple tuple) {
  TupleTableSlot* heap = ExecClearTuple(inner(slot));
  columnar(slot)->heap.base.tuple = tuple;
  heap->tts_flags = (heap->tts_flags & ~TTS_FLAG_EMPTY) | TTS_FLAG_SHOULDFREE;
  slot->tts_flags &= ~TTS_FLAG_EMPTY;
  slot->tts_nvalid = 0;
}

void forget_restriction(ColumnarSlot* slot) {
  if (std::exchange(slot->is_restricted, false))
    pfree(const_cast<int16*>(slot->restriction.data()));
}

void initialize(TupleTableSlot* slot) {
  TupleTableSlot* heap = &columnar(slot)->heap.base.base;
  heap->type = T_TupleTableSlot;
  const_cast<const TupleTableSlotOps*&>(heap->tts_ops) = &TTSOpsBufferHeapTuple;
  heap->tts_flags = TTS_FLAG_EMPTY;
  heap->tts_mcxt = slot->tts_mcxt;
}

void release(TupleTableSlot* slot) {
  MemoryContext decoded = std::exchange(columnar(slot)->decoded, nullptr);
  if (decoded != nullptr) MemoryContextDelete(decoded);
  forget_restriction(columnar(slot));
}

void clear(TupleTableSlot* slot) {
  ExecClearTuple(&columnar(slot)->heap.base.base);
  forget_stub(columnar(slot));
  slot->tts_nvalid = 0;
  slot->tts_flags |= TTS_FLAG_EMPTY;
  ItemPointerSetInvalid(&slot->tts_tid);
}

void decode_values(TupleTableSlot* slot, int count) {
  ColumnarSlot* self = columnar(slot);
  if (self->decoded == nullptr) {
    self->decoded =
        AllocSetContextCreateInternal(slot->tts_mcxt, "winnow packed row", ALLOCSET_DEFAULT_SIZES);
  }
  ColumnList wanted = first_columns(count).subspan(slot->tts_nvalid);
  if (self->is_restricted) {
    std::fill(slot->tts_isnull + slot->tts_nvalid, slot->tts_isnull + count, true);
    const ColumnList all = self->restriction;
    wanted = {std::lower_bound(all.begin(), all.end(), slot->tts_nvalid),
              std::lower_bound(all.begin(), all.end(), count)};
  }
  read_packed_row(self->packed, slot->tts_tupleDescriptor, wanted, slot->tts_values,
                  slot->tts_isnull, self->decoded);
  slot->tts_nvalid = static_cast<AttrNumber>(count);
}

void get_values(TupleTableSlot* slot, int count) {
  if (holds_stub(slot)) return decode_values(slot, count);
  TupleTableSlot* heap = inner(slot);
  slot_getsomeattrs(heap, count);
  slot->tts_nvalid = heap->tts_nvalid;
}

// An index scan that reorders its rows hands a slot of our kind their values without their header.
Datum get_system_value(TupleTableSlot* slot, int attribute, bool* is_null) {
  const HeapTupleData* tuple = columnar(slot)->heap.base.tuple;
  if (tuple != nullptr && !ItemPointerIsValid(&tuple->t_self)) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("cannot retrieve a system column in this context"));
  }
  return TTSOpsBufferHeapTuple.getsysattr(inner(slot), attribute, is_null);
}

HeapTuple copy_heap_tuple(TupleTableSlot* slot) {
  if (!holds_stub(slot)) {
    TupleTableSlot* heap = inner(slot);
    HeapTuple copy = ExecCopySlotHeapTuple(heap);
    slot->tts_nvalid = heap->tts_nvalid;
    return copy;
  }
  slot_getallattrs(slot);
  if (columnar(slot)->is_sample) point_to_long_values(slot, columnar(slot)->decoded);
  HeapTuple tuple = heap_form_tuple(slot->tts_tupleDescriptor, slot->tts_values, slot->tts_isnull);
  copy_row_version(columnar(slot)->heap.base.tuple, tuple);
  return tuple;
}

// The pin is kept, as a heap's slot keeps it: a trigger may go on to test the row's visibility.
HeapTuple get_heap_tuple(TupleTableSlot* slot) {
  ColumnarSlot* self = columnar(slot);
  if (!holds_stub(slot)) {
    TupleTableSlot* heap = inner(slot);
    HeapTuple tuple = TTSOpsBufferHeapTuple.get_heap_tuple(heap);
    slot->tts_nvalid = heap->tts_nvalid;
    return tuple;
  }
  if (self->unpacked == nullptr) {
    MemoryContext outer = MemoryContextSwitchTo(slot->tts_mcxt);
    self->unpacked = copy_heap_tuple(slot);
    MemoryContextSwitchTo(outer);
  }
  return self->unpacked;
}

// Values that were decoded stay where they are until the next row, for whoever points to them.
void materialize(TupleTableSlot* slot) {
  if (!holds_stub(slot)) {
    TupleTableSlot* heap = inner(slot);
    ExecMaterializeSlot(heap);
    slot->tts_nvalid = heap->tts_nvalid;
    return;
  }
  get_heap_tuple(slot);
  own_tuple(slot, std::exchange(columnar(slot)->unpacked, nullptr));
  columnar(slot)->packed.stub = nullptr;
}

void copy_slot(TupleTableSlot* to, TupleTableSlot* from) {
  MemoryContext outer = MemoryContextSwitchTo(to->tts_mcxt);
  HeapTuple tuple = ExecCopySlotHeapTuple(from);
  MemoryContextSwitchTo(outer);
  clear(to);
  own_tuple(to, tuple);
  if (from->tts_ops == to->tts_ops) to->tts_tid = from->tts_tid;
}

// From 18 there is one more argument.
template <class... Extra>
MinimalTuple copy_minimal_tuple(TupleTableSlot* slot, Extra... extra) {
  if (!holds_stub(slot)) return minimal_tuple_from_heap_tuple(get_heap_tuple(slot), extra...);
  slot_getallattrs(slot);
  return heap_form_minimal_tuple(slot->tts_tupleDescriptor, slot->tts_values, slot->tts_isnull,
                                 extra...);
}

template <class Operations>
constexpr Operations slot_operations() {
  Operations operations{};
  operations.base_slot_size = sizeof(ColumnarSlot);
  operations.init = initialize;
  operations.release = release;
  operations.clear = clear;
  operations.getsomeattrs = get_values;
  operations.getsysattr = get_system_value;
  operations.materialize = materialize;
  operations.copyslot = copy_slot;
  operations.get_heap_tuple = get_heap_tuple;
  operations.copy_heap_tuple = copy_heap_tuple;
  operations.copy_minimal_tuple = copy_minimal_tuple;
  if constexpr (requires { operations.is_current_xact_tuple; }) {  // from 17
    operations.is_current_xact_tuple = [](TupleTableSlot* slot) {
      const Operations* heap = &TTSOpsBufferHeapTuple;
      return heap->is_current_xact_tuple(inner(slot));
    };
  }
  return operations;
}

}  // namespace

const TupleTableSlotOps kColumnarSlot = slot_operations<TupleTableSlotOps>();

BufferHeapTupleTableSlot* heap_slot_of(TupleTableSlot* slot) {
  return reinterpret_cast<BufferHeapTupleTableSlot*>(inner(slot));
}

bool take_heap_row(TupleTableSlot* slot, Relation table, bool found) {
  if (!found) {
    clear(slot);
    return false;
  }
  ColumnarSlot* self = columnar(slot);
  forget_stub(self);
  const HeapTupleTableSlot& heap = self->heap.base;
  slot->tts_flags &= ~TTS_FLAG_EMPTY;
  slot->tts_nvalid = heap.base.tts_nvalid;
  slot->tts_tid = heap.base.tts_tid;
  slot->tts_tableOid = RelationGetRelid(table);
  // A bitmap scan that needs no column may store a virtual row.
  if (heap.tuple != nullptr && is_stub(heap.tuple)) {
    self->packed = PackedRow::of(table, heap.tuple->t_data);
  }
  return true;
}

void mark_as_sample(TupleTableSlot* slot) { columnar(slot)->is_sample = true; }

void read_only_columns(TupleTableSlot* slot, const Bitmapset* attributes) {
  if (slot->tts_ops != &kColumnarSlot) return;
  forget_restriction(columnar(slot));
  MemoryContext outer = MemoryContextSwitchTo(slot->tts_mcxt);
  columnar(slot)->restriction = listed_columns(attributes, slot->tts_tupleDescriptor->natts);
  columnar(slot)->is_restricted = true;
  MemoryContextSwitchTo(outer);
}

}  // namespace winnow

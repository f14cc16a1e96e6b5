#include "executor/group/places.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "am/pg/versions.hpp"

extern "C" {
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/tuplesort.h"
}

namespace winnow {
namespace {

// What follows the input's columns in a sort, each as a bigint.
struct Tail {
  int64 hash;
  int64 position;
  Place place;
};
constexpr int kTailColumns = sizeof(Tail) / sizeof(int64);
using TailColumns = std::array<int64, kTailColumns>;

int input_columns(const TupleTableSlot* slot) {
  return slot->tts_tupleDescriptor->natts - kTailColumns;
}

TupleDesc with_tail(TupleDesc input) {
  TupleDesc columns = CreateTemplateTupleDesc(input->natts + kTailColumns);
  for (int i = 0; i < columns->natts; ++i) {
    const auto number = static_cast<AttrNumber>(i + 1);
    if (number <= input->natts) {
      TupleDescCopyEntry(columns, number, input, number);
    } else {
      TupleDescInitEntry(columns, number, nullptr, INT8OID, -1, 0);
    }
  }
  return columns;
}

// By hash and position.
Tuplesortstate* begin_sort(const TupleTableSlot* slot) {
  AttrNumber keys[] = {static_cast<AttrNumber>(input_columns(slot) + 1),
                       static_cast<AttrNumber>(input_columns(slot) + 2)};
  Oid operators[] = {Int8LessOperator, Int8LessOperator};
  Oid collations[] = {InvalidOid, InvalidOid};
  bool nulls_first[] = {false, false};
  return tuplesort_begin_heap(slot->tts_tupleDescriptor, 2, keys, operators, collations,
                              nulls_first, work_mem, nullptr, TUPLESORT_NONE);
}

void put(Tuplesortstate* sort, TupleTableSlot* slot, TupleTableSlot* row, const Tail& tail) {
  const int count = input_columns(slot);
  ExecClearTuple(slot);
  slot_getallattrs(row);
  std::fill_n(std::copy_n(row->tts_isnull, count, slot->tts_isnull), kTailColumns, false);
  std::ranges::transform(std::bit_cast<TailColumns>(tail),
                         std::copy_n(row->tts_values, count, slot->tts_values),
                         [](int64 value) { return Int64GetDatum(value); });
  tuplesort_puttupleslot(sort, ExecStoreVirtualTuple(slot));
}

bool get(Tuplesortstate* sort, TupleTableSlot* slot, Tail* tail) {
  if (!tuplesort_gettupleslot(sort, true, false, slot, nullptr)) return false;
  slot_getallattrs(slot);
  TailColumns values;
  std::ranges::transform(std::span(slot->tts_values + input_columns(slot), kTailColumns),
                         values.begin(), [](Datum value) { return DatumGetInt64(value); });
  *tail = std::bit_cast<Tail>(values);
  return true;
}

const Place& advance(Place* group, int64 tie) {
  ++group->row_number;
  if (std::exchange(group->tie, tie) != tie) {
    group->rank = group->row_number;
    ++group->dense_rank;
  }
  return *group;
}

}  // namespace

Places::Places(const GroupPlan& plan, PlanState* node, PlanState* input)
    : plan_(plan), node_(node), input_(input) {
  TupleDesc columns = ExecGetResultType(input);
  if (plan.keys.size() > 0) make_table(columns);
  if (const GroupPlan::Columns& order = plan.order; order.size() > 0) {
    previous_ = ExecInitExtraTupleSlot(node->state, columns, &TTSOpsMinimalTuple);
    ties_with_previous_ =
        execTuplesMatchPrepare(columns, order.size(), order.numbers.data(), order.equalities.data(),
                               order.collations.data(), node);
  }
}

void Places::make_table(TupleDesc input) {
  constexpr int kFirstBuckets = 64;
  const GroupPlan::Columns& keys = plan_.keys;
  TupleDesc columns = CreateTemplateTupleDesc(keys.size());
  auto* numbers = palloc_array(AttrNumber, keys.size());
  for (int i = 0; i < keys.size(); ++i) {
    numbers[i] = static_cast<AttrNumber>(i + 1);
    TupleDescCopyEntry(columns, numbers[i], input, keys.numbers[i]);
  }
  Oid* equalities = nullptr;
  FmgrInfo* hashes = nullptr;
  execTuplesHashPrepare(keys.size(), keys.equalities.data(), &equalities, &hashes);
  key_ = ExecInitExtraTupleSlot(node_->state, columns, &TTSOpsMinimalTuple);
  group_memory_ =
      AllocSetContextCreate(CurrentMemoryContext, "winnow groups", ALLOCSET_DEFAULT_SIZES);
  groups_ = WINNOW_BUILD_TUPLE_HASH_TABLE(node_, columns, keys.size(), numbers, equalities, hashes,
                                          keys.collations.data(), kFirstBuckets, sizeof(Place),
                                          CurrentMemoryContext, group_memory_,
                                          node_->ps_ExprContext->ecxt_per_tuple_memory, false);
}

// The buckets take up to as much again.
bool Places::is_full() const {
  return groups_ != nullptr &&
         MemoryContextMemAllocated(group_memory_, false) > get_hash_memory_limit() / 2;
}

void Places::forget_groups() {
  only_group_ = {};
  if (groups_ == nullptr) return;
  ResetTupleHashTable(groups_);
  MemoryContextReset(group_memory_);
}

TupleTableSlot* Places::read_input() {
  ExprContext* context = node_->ps_ExprContext;
  ResetExprContext(context);
  TupleTableSlot* row = ExecProcNode(input_);
  if (TupIsNull(row)) return nullptr;
  context->ecxt_innertuple = row;
  context->ecxt_outertuple = previous_;
  if (TupIsNull(previous_) || !ExecQual(ties_with_previous_, context)) {
    ++tie_;
    if (previous_ != nullptr) ExecCopySlot(previous_, row);
  }
  return row;
}

TupleTableSlot* Places::key_of(TupleTableSlot* row) {
  ExecClearTuple(key_);
  for (int i = 0; i < plan_.keys.size(); ++i) {
    key_->tts_values[i] = slot_getattr(row, plan_.keys.numbers[i], &key_->tts_isnull[i]);
  }
  return ExecStoreVirtualTuple(key_);
}

Place* Places::group_of(TupleTableSlot* row, bool may_add) {
  if (groups_ == nullptr) return &only_group_;
  bool is_new = false;
  TupleHashEntry entry =
      LookupTupleHashEntry(groups_, key_of(row), may_add ? &is_new : nullptr, nullptr);
  if (entry == nullptr) return nullptr;
  return static_cast<Place*>(WINNOW_TUPLE_HASH_EXTRA(groups_, entry, sizeof(Place)));
}

// The rows of groups that the table lacks are sorted by hash, so that each group comes whole.
void Places::place_the_rest() {
  MemoryContext previous = MemoryContextSwitchTo(node_->state->es_query_cxt);
  if (sorted_ == nullptr) {
    TupleDesc columns = with_tail(ExecGetResultType(input_));
    unsorted_ = ExecInitExtraTupleSlot(node_->state, columns, &TTSOpsVirtual);
    sorted_ = ExecInitExtraTupleSlot(node_->state, columns, &TTSOpsMinimalTuple);
  }
  rest_ = begin_sort(sorted_);
  Tuplesortstate* unplaced = begin_sort(sorted_);
  for (int64 position = 0; TupleTableSlot* row = read_input(); ++position) {
    if (Place* group = group_of(row, false)) {
      put(rest_, unsorted_, row, {0, position, advance(group, tie_)});
    } else {
      put(unplaced, unsorted_, row, {TupleHashTableHash(groups_, key_), position, {.tie = tie_}});
    }
  }

  tuplesort_performsort(unplaced);
  int64 hash = -1;
  for (Tail tail{}; get(unplaced, sorted_, &tail);) {
    CHECK_FOR_INTERRUPTS();
    ResetExprContext(node_->ps_ExprContext);
    if (std::exchange(hash, tail.hash) != tail.hash && is_full()) forget_groups();
    put(rest_, unsorted_, sorted_,
        {0, tail.position, advance(group_of(sorted_, true), tail.place.tie)});
  }
  tuplesort_end(unplaced);
  tuplesort_performsort(rest_);
  MemoryContextSwitchTo(previous);
}

TupleTableSlot* Places::next(Place* place) {
  if (rest_ == nullptr && is_full()) place_the_rest();
  if (rest_ != nullptr) {
    ResetExprContext(node_->ps_ExprContext);
    Tail tail{};
    if (!get(rest_, sorted_, &tail)) return nullptr;
    *place = tail.place;
    return sorted_;
  }
  TupleTableSlot* row = read_input();
  if (row != nullptr) *place = advance(group_of(row, true), tie_);
  return row;
}

void Places::reset() {
  forget_groups();
  if (previous_ != nullptr) ExecClearTuple(previous_);
  if (rest_ == nullptr) return;
  ExecClearTuple(sorted_);
  tuplesort_end(std::exchange(rest_, nullptr));
}

}  // namespace winnow

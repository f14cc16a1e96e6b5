#include "executor/filter/subplan_keys.hpp"

#include "am/pg/context_local.hpp"
#include "am/storage/temporary_file.hpp"

extern "C" {
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/memutils.h"
}

namespace winnow {
namespace {

bool (*read_key_column)(PlanState*, KeyList&) = nullptr;

}  // namespace

void set_key_column_reader(bool (*read)(PlanState*, KeyList&)) { read_key_column = read; }

SubplanKeys& SubplanKeys::of(EState* executor, const SubPlan* subplan, const TemplateLeaf& leaf,
                             const Codec& column) {
  auto& all = context_local<std::map<std::pair<int, bool>, SubplanKeys>>(executor->es_query_cxt);
  SubplanKeys& keys =
      all.try_emplace({subplan->plan_id, leaf.keys.as_array}, executor, subplan, leaf, column)
          .first->second;
  // PostgreSQL's own test of the same subquery, in a qual, may have used up the notice of a change.
  const PlanState* rows = keys.rows_;
  if (!bms_is_empty(leaf.keys.is_from_join ? rows->chgParam : rows->plan->extParam)) {
    keys.restart();
  }
  return keys;
}

SubplanKeys::SubplanKeys(EState* executor, const SubPlan* subplan, const TemplateLeaf& leaf,
                         const Codec& column)
    : executor_(executor),
      rows_(static_cast<PlanState*>(list_nth(executor->es_subplanstates, subplan->plan_id - 1))),
      row_type_(subplan->firstColType),
      leaf_(leaf),
      column_(column),
      memory_(pg_call([&] {
        return AllocSetContextCreateInternal(executor->es_query_cxt, "winnow keys",
                                             ALLOCSET_SMALL_SIZES);
      })) {}

void SubplanKeys::restart() {
  list_.reset();
  elements_ = nullptr;
  progress_ = Progress::NotStarted;
  rows_read_ = rows_without = 0;
}

bool SubplanKeys::read(uint64_t most) {
  if (progress_ == Progress::Complete) return true;
  if (rows_read_ >= most) return false;

  // After an error, whoever handles it sets the memory context.
  MemoryContext previous = MemoryContextSwitchTo(executor_->es_query_cxt);
  const ScanDirection direction = std::exchange(executor_->es_direction, ForwardScanDirection);
  // PostgreSQL's own test rebuilds its hash table only if it finds these still set.
  Bitmapset* changed =
      leaf_.keys.is_from_join ? nullptr : pg_call([&] { return bms_copy(rows_->chgParam); });
  const bool is_first = progress_ == Progress::NotStarted;
  if (is_first) start();
  if ((is_first && list_ && read_key_column(rows_, *list_)) ||
      pg_call([&] { return read_rows(most); })) {
    finish();
  }
  rows_->chgParam = bms_join(rows_->chgParam, changed);
  executor_->es_direction = direction;
  MemoryContextSwitchTo(previous);
  return progress_ == Progress::Complete;
}

void SubplanKeys::start() {
  progress_ = Progress::Reading;
  if (!leaf_.keys.as_array) {
    list_.emplace(column_, leaf_.value_type, get_hash_memory_limit(),
                  [this] { return open_file(); });
  }
  pg_call([&] {
    MemoryContextReset(memory_);
    if (!list_) elements_ = initArrayResult(row_type_, memory_, false);
    ExecReScan(rows_);
  });
}

void SubplanKeys::finish() {
  if (list_) {
    list_->keys()->finish();
  } else {
    array_ = pg_call([&] {
      int size = elements_->nelems;
      int first = 1;
      return makeMdArrayResult(elements_, size > 0 ? 1 : 0, &size, &first, memory_, false);
    });
  }
  progress_ = Progress::Complete;
}

// Plain C, but for what add() throws. True at the end.
bool SubplanKeys::read_rows(uint64_t most) {
  for (; rows_read_ < most; ++rows_read_) {
    TupleTableSlot* row = ExecProcNode(rows_);
    if (TupIsNull(row)) return true;
    NullableDatum key{};
    key.value = slot_getattr(row, 1, &key.isnull);
    add(key);
  }
  return false;
}

void SubplanKeys::add(NullableDatum key) {
  if (!list_) {
    accumArrayResult(elements_, key.value, key.isnull, row_type_, memory_);
  } else if (column_.type() != ValueType::Keyword) {
    list_->add(key);
  } else {
    MemoryContextSwitchTo(memory_);
    list_->add(key);
    MemoryContextSwitchTo(executor_->es_query_cxt);
    if (!memory_->isReset) MemoryContextReset(memory_);
  }
}

// Filters hold their sets until the executor's memory goes, which is too late to close a file.
KeyFile SubplanKeys::open_file() {
  MemoryContext previous = MemoryContextSwitchTo(executor_->es_query_cxt);
  if (!std::exchange(closes_files_, true)) {
    pg_call([&] {
      RegisterExprContextCallback(CreateExprContext(executor_), close_files, PointerGetDatum(this));
    });
  }
  std::erase_if(sets_with_files_, [](const std::weak_ptr<KeySet>& set) { return set.expired(); });
  sets_with_files_.push_back(list_->keys());
  const auto file = std::make_shared<TemporaryFile>();
  MemoryContextSwitchTo(previous);
  return {file, file};
}

void SubplanKeys::close_files(Datum self) {
  for (const auto& set : reinterpret_cast<SubplanKeys*>(DatumGetPointer(self))->sets_with_files_) {
    if (const std::shared_ptr<KeySet> keys = set.lock()) keys->close_file();
  }
}

Condition SubplanKeys::condition(const TemplateLeaf& leaf) const {
  Condition condition = leaf.condition({array_, false});
  if (list_) {
    condition.keys = &*list_;
  } else {
    condition.form = Condition::Form::AnyValue;
  }
  return condition;
}

}  // namespace winnow

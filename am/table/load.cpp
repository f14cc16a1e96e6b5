// Inserts rows. Once a transaction has given a table many, each further row goes in as a stub while
// its values join an open group in memory. No transaction commits with a group still open.
#include <map>
#include <memory>

#include "am/pg/scratch_memory.hpp"
#include "am/table/callbacks.hpp"
#include "am/table/group_writer.hpp"
#include "am/table/logged_insert.hpp"

extern "C" {
#include "access/genam.h"
#include "catalog/catalog.h"
#include "catalog/toasting.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "optimizer/clauses.h"
#include "storage/lmgr.h"
#include "tcop/utility.h"
}

namespace winnow {
namespace {

// What the open groups of all tables, such as a table's partitions, may hold together.
constexpr size_t kMaxOpenBytes = size_t{32} << 20;

// One subtransaction's inserts into one table. An abort takes its stubs and its group together.
struct Load {
  uint32_t plain_rows_left = plain_rows_before_packing();
  std::unique_ptr<GroupWriter> group;
  BlockNumber empty_block = InvalidBlockNumber;  // for log_inserted_row()
};

// Never destroyed: the abort of a backend that exits comes after the statics have gone.
auto& loads = *new std::multimap<std::pair<SubTransactionId, Oid>, Load>;
size_t open_bytes = 0;
bool is_committing = false;

ProcessUtility_hook_type next_utility_hook = nullptr;
ExecutorStart_hook_type next_executor_hook = nullptr;

Load& load_of(Relation table) {
  const std::pair key(GetCurrentSubTransactionId(), RelationGetRelid(table));
  const auto found = loads.find(key);
  return (found != loads.end() ? found : loads.emplace(key, Load{}))->second;
}

void drop_group(Load& load) {
  if (load.group) open_bytes -= std::min(open_bytes, load.group->rows().memory());
  load.group.reset();
}

// If a group had to be written while it was small, the next one probably would too.
void write_group(Load& load) {
  if (!load.group) return;
  load.group->write();
  const GroupBuilder& rows = load.group->rows();
  if (is_small_group(rows.rows(), rows.memory()) && !pack_every_row) {
    load.plain_rows_left = kMaxGroupRows;
  }
  drop_group(load);
}

auto loads_from(SubTransactionId first) { return loads.lower_bound({first, InvalidOid}); }

void write_groups(SubTransactionId first = InvalidSubTransactionId) {
  pg_entry([&] {
    for (auto load = loads_from(first); load != loads.end(); ++load) write_group(load->second);
  });
}

void forget_loads(SubTransactionId first) {
  for (auto load = loads_from(first); load != loads.end(); load = loads.erase(load)) {
    drop_group(load->second);
  }
}

void write_largest_group() {
  Load* largest = nullptr;
  for (auto& [key, load] : loads) {
    if (!load.group) continue;
    if (largest == nullptr || load.group->rows().memory() > largest->group->rows().memory()) {
      largest = &load;
    }
  }
  if (largest != nullptr) write_group(*largest);
}

// SET ACCESS METHOD gives the new table a TOAST relation only if the old one had one.
void ensure_toast_relation(Relation table) {
  if (OidIsValid(table->rd_rel->reltoastrelid) || !OidIsValid(table->rd_rel->relrewrite)) return;
  NewHeapCreateToastTable(RelationGetRelid(table), 0, AccessExclusiveLock, InvalidOid);
}

// Whoever wants the values of another's open group waits for that transaction, and gets NULLs if it
// aborts. That will do where a conflict is certain and NULLs cannot raise an error. But an
// exclusion check may be lossy or deferred, and ON CONFLICT evaluates a unique index's expressions.
bool is_checked_by_value(Relation index) {
  return index->rd_index->indisexclusion ||
         (index->rd_index->indisunique &&
          contain_nonstrict_functions(reinterpret_cast<Node*>(RelationGetIndexExpressions(index))));
}

bool other_writers_need_values(Relation table) {
  if (RelationUsesLocalBuffers(table) || CheckRelationLockedByMe(table, ShareLock, true)) {
    return false;
  }
  List* indexes = RelationGetIndexList(table);
  bool found = false;
  for (int i = 0; i < list_length(indexes) && !found; ++i) {
    Relation index = index_open(list_nth_oid(indexes, i), RowExclusiveLock);
    found = is_checked_by_value(index);
    index_close(index, RowExclusiveLock);
  }
  return found;
}

bool may_open_group(Relation table) {
  const ScratchMemory scratch;
  return pg_call([&] { return may_pack_table(table) && !other_writers_need_values(table); });
}

// The load whose group should take the row, or null if the row is to be plain.
Load* load_to_pack(Relation table, TupleTableSlot* slot) {
  if (is_committing) return nullptr;
  Load& load = load_of(table);
  if (load.plain_rows_left > 0) {
    --load.plain_rows_left;
    return nullptr;
  }
  TupleDesc columns = RelationGetDescr(table);
  if (load.group && load.group->rows().columns() != static_cast<uint32_t>(columns->natts)) {
    write_group(load);
  }
  if (!load.group && !may_open_group(table)) {
    load.plain_rows_left = kMaxGroupRows;
    return nullptr;
  }
  const bool fits = pg_call([&] {
    slot_getallattrs(slot);
    return slot->tts_tupleDescriptor->natts == columns->natts &&
           may_pack_row(columns, slot->tts_values, slot->tts_isnull);
  });
  return fits ? &load : nullptr;
}

void insert_stub(Relation table, Stub stub, TupleTableSlot* slot, CommandId command, int options,
                 BulkInsertState bulk) {
  StubTuple tuple(stub);
  heap_insert(table, tuple.get(), command, options | HEAP_INSERT_NO_LOGICAL, bulk);
  // RETURNING and triggers may ask the slot for system columns.
  if (slot->tts_ops->get_heap_tuple != nullptr) {
    copy_row_version(tuple.get(), ExecFetchSlotHeapTuple(slot, true, nullptr));
  }
  slot->tts_tableOid = RelationGetRelid(table);
  slot->tts_tid = tuple.get()->t_self;
}

// A group is written after all of its stubs, so VACUUM finds them if it finds the group.
bool insert_packed(Relation table, TupleTableSlot* slot, CommandId command, int options,
                   BulkInsertState bulk) {
  Load* load = load_to_pack(table, slot);
  if (load == nullptr) return false;
  const ScratchMemory scratch;
  HeapTuple logged = nullptr;
  if (RelationIsLogicallyLogged(table) && (options & TABLE_INSERT_NO_LOGICAL) == 0) {
    logged = pg_call([&] { return row_to_log(slot); });
    if (logged == nullptr) return false;
  }
  if (!load->group) load->group = std::make_unique<GroupWriter>(table);

  const size_t bytes_before = load->group->rows().memory();
  const Stub stub = load->group->add(RelationGetDescr(table), slot->tts_values, slot->tts_isnull);
  open_bytes += load->group->rows().memory() - bytes_before;
  pg_call([&] {
    insert_stub(table, stub, slot, command, options, bulk);
    if (logged != nullptr) log_inserted_row(table, logged, &load->empty_block);
  });

  if (load->group->rows().is_full()) write_group(*load);
  if (open_bytes > kMaxOpenBytes) write_largest_group();
  return true;
}

void on_transaction_event(XactEvent event, void*) {
  if (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE) {
    is_committing = true;  // a later callback may still insert
    write_groups();
  } else {
    forget_loads(InvalidSubTransactionId);
    open_bytes = 0;
    is_committing = false;
  }
}

void on_subtransaction_event(SubXactEvent event, SubTransactionId id, SubTransactionId parent,
                             void*) {
  if (event == SUBXACT_EVENT_PRE_COMMIT_SUB) write_groups(id);
  if (event == SUBXACT_EVENT_ABORT_SUB) forget_loads(id);
  if (event != SUBXACT_EVENT_COMMIT_SUB) return;
  // A group that another callback has opened since is the parent's to write.
  for (auto load = loads_from(id); load != loads.end();) {
    auto node = loads.extract(load++);
    node.key().first = parent;
    if (node.mapped().group) loads.insert(std::move(node));
  }
}

// Most utility commands may change, move or drop the table, or read it with parallel workers. Those
// that only run other statements are covered by the hooks for these.
bool needs_groups_written(const Node* command) {
  switch (nodeTag(command)) {
    case T_TransactionStmt:  // an error here would leave COMMIT's block open
    case T_CallStmt:
    case T_ClosePortalStmt:
    case T_ConstraintsSetStmt:
    case T_DeallocateStmt:
    case T_DeclareCursorStmt:
    case T_DoStmt:
    case T_ExecuteStmt:
    case T_FetchStmt:
    case T_LockStmt:
    case T_NotifyStmt:
    case T_PrepareStmt:
    case T_VariableSetStmt:
    case T_VariableShowStmt:
      return false;
    default:
      return true;
  }
}

void before_utility(PlannedStmt* statement, const char* text, bool read_only,
                    ProcessUtilityContext context, ParamListInfo parameters,
                    QueryEnvironment* environment, DestReceiver* receiver, QueryCompletion* done) {
  if (needs_groups_written(statement->utilityStmt)) write_groups();
  (next_utility_hook != nullptr ? next_utility_hook : standard_ProcessUtility)(
      statement, text, read_only, context, parameters, environment, receiver, done);
}

// Parallel workers cannot read this backend's memory.
void before_executor(QueryDesc* query, int flags) {
  if (query->plannedstmt->parallelModeNeeded && !IsInParallelMode()) write_groups();
  (next_executor_hook != nullptr ? next_executor_hook : standard_ExecutorStart)(query, flags);
}

}  // namespace

void insert_row(Relation table, TupleTableSlot* slot, CommandId command, int options,
                BulkInsertState bulk) {
  ensure_toast_relation(table);
  if (pg_entry([&] { return insert_packed(table, slot, command, options, bulk); })) return;
  heap_routine().tuple_insert(table, slot, command, options, bulk);
}

// heap_multi_insert() cannot hide stubs from logical decoding, so it gets plain rows only.
void insert_rows(Relation table, TupleTableSlot** slots, int count, CommandId command, int options,
                 BulkInsertState bulk) {
  uint32_t& plain_rows_left = pg_entry([&] { return &load_of(table); })->plain_rows_left;
  const int plain = std::min(count, static_cast<int>(plain_rows_left));
  plain_rows_left -= plain;
  if (plain > 0) heap_multi_insert(table, slots, plain, command, options, bulk);
  for (int i = plain; i < count; ++i) insert_row(table, slots[i], command, options, bulk);
}

// A rewrite swaps the table's files next.
void finish_load(Relation table, int) {
  ensure_toast_relation(table);
  pg_entry([&] { write_group(load_of(table)); });
}

void register_load_hooks() {
  RegisterXactCallback(on_transaction_event, nullptr);
  RegisterSubXactCallback(on_subtransaction_event, nullptr);
  next_utility_hook = std::exchange(ProcessUtility_hook, before_utility);
  next_executor_hook = std::exchange(ExecutorStart_hook, before_executor);
}

}  // namespace winnow

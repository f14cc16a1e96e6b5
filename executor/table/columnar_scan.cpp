#include "executor/table/columnar_scan.hpp"

#include <unordered_map>

#include "am/pg/explain.hpp"
#include "am/pg/expressions.hpp"
#include "executor/hidden_rows.hpp"
#include "executor/table/zone_filter.hpp"

extern "C" {
#include "access/heapam.h"
#include "access/parallel.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "pgstat.h"
#include "storage/bufmgr.h"
#include "utils/builtins.h"
#include "utils/ruleutils.h"
}

namespace winnow {
namespace {

using Page = ::Page;  // the one that PostgreSQL's macros mean

// A parallel scan's shared memory. The table scan's own follows it.
struct SharedCounts {
  pg_atomic_uint64 groups_read;
  pg_atomic_uint64 groups_skipped;
};

// Whether each group that the scan has met is read. One page can name many.
using GroupMatches = std::unordered_map<uint32_t, bool>;

struct ColumnarScan {
  CustomScanState node;
  ColumnarPlan plan;
  TupleTableSlot* heap_slot;
  HeapTupleData tuple;
  MemoryContext values;  // outlives the per-tuple memory, which a parent may reset

  ZoneFilter* zones;  // null without zone conditions
  GroupMatches* group_matches;
  uint32_t last_group;  // 0 before the first
  bool reads_last_group;

  SharedCounts* shared;
  uint64 groups_read;
  uint64 groups_skipped;
};

ColumnarScan* scan_of(CustomScanState* node) { return reinterpret_cast<ColumnarScan*>(node); }

void begin(CustomScanState* node, EState* state, int) {
  ColumnarScan* scan = scan_of(node);
  scan->plan = load_plan<ColumnarPlan>(castNode(CustomScan, node->ss.ps.plan));
  scan->heap_slot = ExecInitExtraTupleSlot(state, RelationGetDescr(node->ss.ss_currentRelation),
                                           &TTSOpsBufferHeapTuple);
  scan->values = AllocSetContextCreateInternal(CurrentMemoryContext, "winnow columnar scan",
                                               ALLOCSET_DEFAULT_SIZES);
  ExecStoreAllNullTuple(node->ss.ss_ScanTupleSlot);
  if (scan->plan.zone_conditions == NIL) return;
  scan->zones =
      new (palloc(sizeof(ZoneFilter))) ZoneFilter(scan->plan.zone_conditions, &node->ss.ps);
  scan->group_matches =
      pg_entry([] { return make_in_context<GroupMatches>(CurrentMemoryContext); });
}

[[gnu::noinline]] void match_group(ColumnarScan* scan, const HeapTupleHeaderData* stub) {
  if (scan->last_group == 0) scan->zones->evaluate(scan->node.ss.ps.ps_ExprContext);
  scan->last_group = stub_of(stub).group_id;
  if (const auto known = scan->group_matches->find(scan->last_group);
      known != scan->group_matches->end()) {
    scan->reads_last_group = known->second;
    return;
  }
  const bool reads =
      scan->zones->admits_group_of(PackedRow::of(scan->node.ss.ss_currentRelation, stub));
  scan->reads_last_group = reads;
  pg_entry([&] { scan->group_matches->emplace(scan->last_group, reads); });
  if (scan->shared != nullptr) {
    pg_atomic_fetch_add_u64(reads ? &scan->shared->groups_read : &scan->shared->groups_skipped, 1);
  } else {
    ++(reads ? scan->groups_read : scan->groups_skipped);
  }
}

bool is_skipped(ColumnarScan* scan, const HeapTupleHeaderData* header, uint32_t length) {
  if (scan->zones == nullptr || !is_stub(header, length)) return false;
  if (stub_of(header).group_id != scan->last_group) match_group(scan, header);
  return !scan->reads_last_group;
}

// Heap has listed the visible rows of the page that it has pinned. Stepping through that list here
// saves storing each of them in a slot.
bool next_on_page(ColumnarScan* scan, HeapScanDesc heap) {
  if (!heap->rs_inited || (heap->rs_base.rs_flags & SO_ALLOW_PAGEMODE) == 0) return false;
  Page page = BufferGetPage(heap->rs_cbuf);
  const auto count = heap->rs_ntuples;
  for (auto index = heap->rs_cindex + 1; index < count; ++index) {
    ItemId item = PageGetItemId(page, heap->rs_vistuples[index]);
    auto* header = reinterpret_cast<HeapTupleHeader>(PageGetItem(page, item));
    if (is_skipped(scan, header, ItemIdGetLength(item))) continue;
    heap->rs_cindex = index;
    scan->tuple.t_data = header;
    scan->tuple.t_len = ItemIdGetLength(item);
    ItemPointerSet(&scan->tuple.t_self, heap->rs_cblock, heap->rs_vistuples[index]);
    pgstat_count_heap_getnext(heap->rs_base.rs_rd);
    return true;
  }
  heap->rs_cindex = count - 1;
  return false;
}

bool next_tuple(ColumnarScan* scan) {
  ScanState& state = scan->node.ss;
  const ScanDirection direction = state.ps.state->es_direction;
  if (state.ss_currentScanDesc == nullptr) {
    state.ss_currentScanDesc =
        table_beginscan(state.ss_currentRelation, state.ps.state->es_snapshot, 0, nullptr);
  }
  auto* heap = reinterpret_cast<HeapScanDesc>(state.ss_currentScanDesc);
  do {
    CHECK_FOR_INTERRUPTS();
    if (ScanDirectionIsForward(direction) && next_on_page(scan, heap)) return true;
    if (!heap_getnextslot(&heap->rs_base, direction, scan->heap_slot)) return false;
    scan->tuple = heap->rs_ctup;
  } while (is_skipped(scan, scan->tuple.t_data, scan->tuple.t_len));
  return true;
}

void read_columns(ColumnarScan* scan, ColumnList columns) {
  if (columns.empty()) return;
  TupleTableSlot* row = scan->node.ss.ss_ScanTupleSlot;
  if (is_stub(&scan->tuple)) {
    read_packed_row(PackedRow::of(scan->node.ss.ss_currentRelation, scan->tuple.t_data),
                    row->tts_tupleDescriptor, columns, row->tts_values, row->tts_isnull,
                    scan->values);
    return;
  }
  const auto* heap = reinterpret_cast<HeapScanDesc>(scan->node.ss.ss_currentScanDesc);
  TupleTableSlot* plain = ExecStoreBufferHeapTuple(&scan->tuple, scan->heap_slot, heap->rs_cbuf);
  slot_getsomeattrs(plain, columns.back() + 1);
  for (const int16 column : columns) {
    row->tts_values[column] = plain->tts_values[column];
    row->tts_isnull[column] = plain->tts_isnull[column];
  }
}

// A parent may have materialized the slot, which leaves its values in memory that this frees, or
// inserted it into another table.
TupleTableSlot* start_row(ColumnarScan* scan) {
  TupleTableSlot* row = scan->node.ss.ss_ScanTupleSlot;
  if (TTS_SHOULDFREE(row) || TTS_EMPTY(row)) ExecStoreAllNullTuple(row);
  if (!scan->values->isReset) MemoryContextReset(scan->values);
  row->tts_tid = scan->tuple.t_self;
  row->tts_tableOid = RelationGetRelid(scan->node.ss.ss_currentRelation);
  return row;
}

// The columns that the quals do not read are decoded only for the rows that pass.
TupleTableSlot* next_row(CustomScanState* node) {
  ColumnarScan* scan = scan_of(node);
  const PlanState& state = node->ss.ps;
  while (next_tuple(scan)) {
    if (!state.ps_ExprContext->ecxt_per_tuple_memory->isReset) {
      ResetExprContext(state.ps_ExprContext);
    }
    TupleTableSlot* row = start_row(scan);
    state.ps_ExprContext->ecxt_scantuple = row;
    read_columns(scan, scan->plan.filter_columns);
    if (!ExecQual(state.qual, state.ps_ExprContext)) {
      InstrCountFiltered1(node, 1);
      continue;
    }
    read_columns(scan, scan->plan.other_columns);
    return state.ps_ProjInfo != nullptr ? ExecProject(state.ps_ProjInfo) : row;
  }
  ExecClearTuple(node->ss.ss_ScanTupleSlot);
  return state.ps_ProjInfo != nullptr ? ExecClearTuple(state.ps_ResultTupleSlot)
                                      : node->ss.ss_ScanTupleSlot;
}

void restart(CustomScanState* node) {
  ColumnarScan* scan = scan_of(node);
  ExecClearTuple(scan->heap_slot);
  if (node->ss.ss_currentScanDesc != nullptr) table_rescan(node->ss.ss_currentScanDesc, nullptr);
  if (scan->group_matches != nullptr) scan->group_matches->clear();
  scan->last_group = 0;
  ExecScanReScan(&node->ss);
}

void end(CustomScanState* node) {
  ExecClearTuple(scan_of(node)->heap_slot);
  if (node->ss.ss_currentScanDesc != nullptr) table_endscan(node->ss.ss_currentScanDesc);
}

ParallelTableScanDesc table_scan_in(void* shared) {
  return reinterpret_cast<ParallelTableScanDesc>(static_cast<SharedCounts*>(shared) + 1);
}

Size estimate_shared(CustomScanState* node, ParallelContext*) {
  return sizeof(SharedCounts) +
         table_parallelscan_estimate(node->ss.ss_currentRelation, node->ss.ps.state->es_snapshot);
}

void attach(CustomScanState* node, shm_toc*, void* shared) {
  scan_of(node)->shared = static_cast<SharedCounts*>(shared);
  node->ss.ss_currentScanDesc =
      table_beginscan_parallel(node->ss.ss_currentRelation, table_scan_in(shared));
}

void initialize_shared(CustomScanState* node, ParallelContext*, void* shared) {
  pg_atomic_init_u64(&static_cast<SharedCounts*>(shared)->groups_read, 0);
  pg_atomic_init_u64(&static_cast<SharedCounts*>(shared)->groups_skipped, 0);
  table_parallelscan_initialize(node->ss.ss_currentRelation, table_scan_in(shared),
                                node->ss.ps.state->es_snapshot);
  attach(node, nullptr, shared);
}

void reinitialize_shared(CustomScanState* node, ParallelContext*, void* shared) {
  scan_of(node)->shared = static_cast<SharedCounts*>(shared);
  table_parallelscan_reinitialize(node->ss.ss_currentRelation, table_scan_in(shared));
}

// The shared memory is gone by the time of EXPLAIN.
void collect_counts(CustomScanState* node) {
  ColumnarScan* scan = scan_of(node);
  SharedCounts* shared = std::exchange(scan->shared, nullptr);
  if (shared == nullptr || IsParallelWorker()) return;
  scan->groups_read += pg_atomic_exchange_u64(&shared->groups_read, 0);
  scan->groups_skipped += pg_atomic_exchange_u64(&shared->groups_skipped, 0);
}

void explain(CustomScanState* node, List* ancestors, ExplainState* output) {
  const ColumnarScan* scan = scan_of(node);
  TupleDesc columns = RelationGetDescr(node->ss.ss_currentRelation);
  List* names = NIL;
  for (const ColumnList list : {scan->plan.filter_columns, scan->plan.other_columns}) {
    for (const int16 column : list) {
      const Form_pg_attribute attribute = TupleDescAttr(columns, column);
      if (attribute->attisdropped) continue;
      names = lappend(names, pstrdup(quote_identifier(NameStr(attribute->attname))));
    }
  }
  if (names != NIL) ExplainPropertyList("Columns Read", names, output);
  if (scan->zones == nullptr) return;

  Node* conditions = as_node(make_ands_explicit(scan->plan.zone_conditions));
  List* context = set_deparse_context_plan(output->deparse_cxt, node->ss.ps.plan, ancestors);
  ExplainPropertyText("Zone Filter",
                      deparse_expression(conditions, context, output->verbose, false), output);
  if (!explains_counters(&node->ss.ps, output)) return;
  ExplainPropertyUInteger("Groups Read", nullptr, scan->groups_read, output);
  ExplainPropertyUInteger("Groups Skipped", nullptr, scan->groups_skipped, output);
}

constexpr char kName[] = "Winnow Columnar";

const CustomExecMethods kExecutor{
    .CustomName = kName,
    .BeginCustomScan = begin,
    .ExecCustomScan = next_row,
    .EndCustomScan = end,
    .ReScanCustomScan = restart,
    .EstimateDSMCustomScan = estimate_shared,
    .InitializeDSMCustomScan = initialize_shared,
    .ReInitializeDSMCustomScan = reinitialize_shared,
    .InitializeWorkerCustomScan = attach,
    .ShutdownCustomScan = collect_counts,
    .ExplainCustomScan = explain,
};

Node* create_state(CustomScan*) {
  auto* scan = static_cast<ColumnarScan*>(palloc0(sizeof(ColumnarScan)));
  NodeSetTag(scan, T_CustomScanState);
  scan->node.methods = &kExecutor;
  return as_node(scan);
}

}  // namespace

const CustomScanMethods kColumnarScan{.CustomName = kName, .CreateCustomScanState = create_state};

}  // namespace winnow

#include "executor/aggregate/window_node.hpp"

#include <algorithm>

#include "am/pg/expressions.hpp"
#include "am/pg/lists.hpp"
#include "executor/aggregate/aggregate_scan.hpp"
#include "executor/aggregate/scan_node.hpp"
#include "executor/custom_node.hpp"
#include "executor/search/scan_node.hpp"
#include "executor/search/search_scan.hpp"

extern "C" {
#include "executor/executor.h"
#include "miscadmin.h"
}

namespace winnow {
namespace {

// The two scans of one table or partition.
struct ScanPair {
  AggregateScan* totals;
  SearchScan* rows;
};

struct WindowState {
  CustomScanState scan;
  List* pairs;
  TupleTableSlot* totals;  // null until the first row; it lasts while its node is left alone
};

PlanState* totals_of(CustomScanState* node) {
  return static_cast<PlanState*>(linitial(node->custom_ps));
}

PlanState* rows_of(CustomScanState* node) {
  return static_cast<PlanState*>(lsecond(node->custom_ps));
}

// Leaves out the scans of subqueries, and those that share their work with other processes.
List* add_custom_scans(List* scans, PlanState* node, bool with_inner_sides) {
  if (node == nullptr || node->plan->parallel_aware) return scans;
  check_stack_depth();
  if (IsA(node, CustomScanState)) {
    for (PlanState* child : items_of<PlanState>(castNode(CustomScanState, node)->custom_ps)) {
      scans = add_custom_scans(scans, child, with_inner_sides);
    }
    return lappend(scans, node);
  }
  if (with_inner_sides) scans = add_custom_scans(scans, innerPlanState(node), true);
  std::span<PlanState*> parts(&outerPlanState(node), 1);
  if (IsA(node, AppendState)) {
    const AppendState* append = castNode(AppendState, node);
    parts = std::span(append->appendplans, append->as_nplans);
  } else if (IsA(node, MergeAppendState)) {
    const MergeAppendState* merge = castNode(MergeAppendState, node);
    parts = std::span(merge->mergeplans, merge->ms_nplans);
  }
  for (PlanState* part : parts) scans = add_custom_scans(scans, part, with_inner_sides);
  return scans;
}

Index table_of(const CustomScanState* node) {
  return castNode(CustomScan, node->ss.ps.plan)->scan.scanrelid;
}

// Over a join, either may also have conditions that stand for other tables.
bool have_same_matches(const ScanPair& pair) {
  return pair.totals != nullptr && pair.rows != nullptr &&
         pair.totals->index() == pair.rows->index() &&
         pair.totals->where().is_planned_like(pair.rows->filter());
}

// The inner side of a join may go on with its rows through a rescan, so it is handed no matches.
List* pair_scans(CustomScanState* window) {
  auto** by_table = palloc0_array(List*, window->ss.ps.state->es_range_table_size + 1);
  ListCell* cell;
  const List* totals = add_custom_scans(NIL, totals_of(window), true);
  foreach (cell, totals) {
    auto* node = lfirst_node(CustomScanState, cell);
    by_table[table_of(node)] = lappend(by_table[table_of(node)], aggregate_scan_of(node));
  }

  List* pairs = NIL;
  const List* rows = add_custom_scans(NIL, rows_of(window), false);
  foreach (cell, rows) {
    auto* node = lfirst_node(CustomScanState, cell);
    for (AggregateScan* counting : items_of<AggregateScan>(by_table[table_of(node)])) {
      const ScanPair pair{counting, search_scan_of(node)};
      if (!have_same_matches(pair)) continue;
      pairs = append_copy(pairs, pair);
      break;
    }
  }
  pfree(static_cast<void*>(by_table));
  return pairs;
}

void begin(CustomScanState* node, EState* executor, int flags) {
  begin_children(node, executor, flags);
  reinterpret_cast<WindowState*>(node)->pairs = pair_scans(node);
}

void count_matches(WindowState* state) {
  ListCell* cell;
  foreach (cell, state->pairs) {
    const size_t max_bytes = static_cast<size_t>(work_mem) * 1024 / list_length(state->pairs);
    static_cast<ScanPair*>(lfirst(cell))->totals->keep_matches(max_bytes);
  }
  state->totals = ExecProcNode(totals_of(&state->scan));
  foreach (cell, state->pairs) {
    const auto* pair = static_cast<ScanPair*>(lfirst(cell));
    pg_entry([&] { pair->rows->start_from(pair->totals->take_matches()); });
  }
}

int copy_columns(TupleTableSlot* from, TupleTableSlot* to, int first) {
  slot_getallattrs(from);
  std::copy_n(from->tts_values, from->tts_nvalid, to->tts_values + first);
  std::copy_n(from->tts_isnull, from->tts_nvalid, to->tts_isnull + first);
  return first + from->tts_nvalid;
}

TupleTableSlot* execute(CustomScanState* node) {
  auto* state = reinterpret_cast<WindowState*>(node);
  if (state->totals == nullptr) count_matches(state);
  TupleTableSlot* row = ExecProcNode(rows_of(node));
  if (TupIsNull(row)) return nullptr;

  TupleTableSlot* slot = ExecClearTuple(node->ss.ss_ScanTupleSlot);
  const int filled = copy_columns(state->totals, slot, copy_columns(row, slot, 0));
  std::fill(slot->tts_isnull + filled, slot->tts_isnull + slot->tts_tupleDescriptor->natts, true);
  ExecStoreVirtualTuple(slot);
  if (node->ss.ps.ps_ProjInfo == nullptr) return slot;
  ResetExprContext(node->ss.ps.ps_ExprContext);
  node->ss.ps.ps_ExprContext->ecxt_scantuple = slot;
  return ExecProject(node->ss.ps.ps_ProjInfo);
}

void rescan(CustomScanState* node) {
  reinterpret_cast<WindowState*>(node)->totals = nullptr;
  rescan_children(node);
}

void end(CustomScanState* node) {
  ExecEndNode(rows_of(node));
  ExecEndNode(totals_of(node));
}

const CustomExecMethods kExecMethods{.CustomName = kWindowScanName,
                                     .BeginCustomScan = begin,
                                     .ExecCustomScan = execute,
                                     .EndCustomScan = end,
                                     .ReScanCustomScan = rescan};

}  // namespace

const CustomScanMethods kWindowScanMethods{kWindowScanName, make_state<WindowState, kExecMethods>};

}  // namespace winnow

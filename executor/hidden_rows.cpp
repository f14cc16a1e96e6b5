#include "executor/hidden_rows.hpp"

#include "am/index/handler.hpp"
#include "am/pg/explain.hpp"
#include "am/pg/versions.hpp"

extern "C" {
#include "access/parallel.h"
#include "access/relation.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/extensible.h"
#include "nodes/nodeFuncs.h"
#include "utils/acl.h"
#include "utils/rel.h"
#include "utils/rls.h"
#include "utils/tuplestore.h"
}

namespace winnow {
namespace {

ExecutorFinish_hook_type next_finish_hook = nullptr;

enum class HiddenBy : uint8_t {
  Nothing,
  Policy,   // the rows go no further than their table's scan
  Barrier,  // they may also pass through the view's joins, sorts and groups
};

bool has_policies(Oid table) { return check_enable_rls(table, InvalidOid, true) == RLS_ENABLED; }

// A finished plan does not say which tables lie behind which view, so this takes it as a whole.
HiddenBy what_hides_rows(const EState* executor) {
  bool has_barrier = false;
  bool has_policy = false;
  bool has_closed_table = false;
  ListCell* cell;
  foreach (cell, executor->es_range_table) {
    const RangeTblEntry* entry = lfirst_node(RangeTblEntry, cell);
    has_barrier = has_barrier || is_barrier(entry);
    if (entry->rtekind != RTE_RELATION || entry->relkind == RELKIND_VIEW) continue;
    has_policy = has_policy || has_policies(entry->relid);
    has_closed_table = has_closed_table || !may_read_all_rows(entry->relid);
  }
  if (has_barrier && has_closed_table) return HiddenBy::Barrier;
  return has_policy ? HiddenBy::Policy : HiddenBy::Nothing;
}

template <class Visit>
bool visit_node(PlanState* node, void* visit) {
  (*static_cast<Visit*>(visit))(node);
  return planstate_tree_walker(node, WINNOW_TREE_WALKER(&visit_node<Visit>), visit);
}

template <class Visit>
void for_each_node(PlanState* top, Visit visit) {
  visit_node<Visit>(top, &visit);
}

bool is_winnow_scan(PlanState* node) {
  if (IsA(node, CustomScanState)) {
    return std::string_view(castNode(CustomScanState, node)->methods->CustomName)
        .starts_with("Winnow ");
  }
  if (IsA(node, IndexScanState)) {
    return is_winnow_index(castNode(IndexScanState, node)->iss_RelationDesc);
  }
  bool reads_our_bitmap = false;
  if (IsA(node, BitmapHeapScanState)) {
    for_each_node(outerPlanState(node), [&](PlanState* part) {
      reads_our_bitmap |= IsA(part, BitmapIndexScanState) &&
                          is_winnow_index(castNode(BitmapIndexScanState, part)->biss_RelationDesc);
    });
  }
  return reads_our_bitmap;
}

// The figures that only some kinds of node have.
void erase_details(PlanState* node) {
  switch (nodeTag(node)) {
    case T_BitmapHeapScanState:
      WINNOW_ERASE_BITMAP_PAGES(castNode(BitmapHeapScanState, node));
      break;
    case T_SortState:
      castNode(SortState, node)->sort_Done = false;
      castNode(SortState, node)->shared_info = nullptr;
      break;
    case T_IncrementalSortState:
      castNode(IncrementalSortState, node)->incsort_info = {};
      castNode(IncrementalSortState, node)->shared_info = nullptr;
      break;
    case T_HashState:
      castNode(HashState, node)->hinstrument = nullptr;
      castNode(HashState, node)->shared_info = nullptr;
      break;
    case T_AggState:
      castNode(AggState, node)->hash_mem_peak = 0;
      castNode(AggState, node)->shared_info = nullptr;
      break;
    case T_MemoizeState:
      castNode(MemoizeState, node)->stats = {};
      castNode(MemoizeState, node)->shared_info = nullptr;
      break;
    case T_MaterialState:
      if (auto* rows = std::exchange(castNode(MaterialState, node)->tuplestorestate, nullptr)) {
        tuplestore_end(rows);
      }
      break;
    default:
      break;
  }
}

// Leaves how many rows the node returned, and how long it took.
void erase_work(PlanState* node) {
  node->instrument->nfiltered1 = node->instrument->nfiltered2 = node->instrument->ntuples2 = 0;
  erase_details(node);
}

void erase_all(PlanState* top) {
  for_each_node(top, [](PlanState* node) {
    *node->instrument = {};
    erase_details(node);
  });
}

bool makes_bitmap(const PlanState* node) {
  return IsA(node, BitmapIndexScanState) || IsA(node, BitmapAndState) || IsA(node, BitmapOrState);
}

// A policy's subquery runs for hidden rows too, and one that is a parameter on the first of them.
void erase_inputs(PlanState* scan, PlanState* top) {
  if (outerPlanState(scan) != nullptr) erase_all(outerPlanState(scan));
  ListCell* cell;
  foreach (cell, IsA(scan, CustomScanState) ? castNode(CustomScanState, scan)->custom_ps : NIL) {
    auto* child = static_cast<PlanState*>(lfirst(cell));
    if (makes_bitmap(child)) erase_all(child);
  }
  foreach (cell, scan->subPlan) erase_all(lfirst_node(SubPlanState, cell)->planstate);
  for_each_node(top, [scan](PlanState* node) {
    ListCell* each;
    foreach (each, node->initPlan) {
      const SubPlanState* parameter = lfirst_node(SubPlanState, each);
      if (bms_overlap_list(scan->plan->allParam, parameter->subplan->setParam)) {
        erase_all(parameter->planstate);
      }
    }
  });
}

void erase_figures(PlanState* top, HiddenBy hidden_by) {
  List* scans = NIL;
  for_each_node(top, [&](PlanState* node) {
    if (is_winnow_scan(node)) scans = lappend(scans, node);
  });
  if (scans == NIL) return;
  ListCell* cell;
  foreach (cell, scans) {
    erase_work(static_cast<PlanState*>(lfirst(cell)));
    erase_inputs(static_cast<PlanState*>(lfirst(cell)), top);
  }
  // A node's buffers include those of all below it.
  for_each_node(top, [&](PlanState* node) {
    node->instrument->bufusage = {};
    node->instrument->walusage = {};
    node->worker_instrument = nullptr;
    if (hidden_by != HiddenBy::Barrier) return;
    if (node != top) *node->instrument = {};
    erase_work(node);
  });
}

void finish(QueryDesc* query) {
  (next_finish_hook != nullptr ? next_finish_hook : standard_ExecutorFinish)(query);
  if (query->instrument_options == 0 || IsParallelWorker()) return;
  const HiddenBy hidden_by = what_hides_rows(query->estate);
  if (hidden_by != HiddenBy::Nothing) erase_figures(query->planstate, hidden_by);
}

}  // namespace

// A view that the statement changes is not a subquery.
bool is_barrier(const RangeTblEntry* entry) {
  if (entry->rtekind != RTE_RELATION || entry->relkind != RELKIND_VIEW) {
    return entry->security_barrier;
  }
  Relation view = relation_open(entry->relid, AccessShareLock);
  const bool is_marked = RelationIsSecurityView(view);
  relation_close(view, NoLock);
  return is_marked;
}

bool may_read_all_rows(Oid table) {
  return pg_class_aclcheck(table, GetUserId(), ACL_SELECT) == ACLCHECK_OK && !has_policies(table);
}

bool hides_rows(const EState* executor) { return what_hides_rows(executor) != HiddenBy::Nothing; }

bool explains_counters(const PlanState* scan, ExplainState* output) {
  if (!output->analyze) return false;
  if (!hides_rows(scan->state)) return true;
  ExplainPropertyText("Counters", "withheld", output);
  return false;
}

void register_hidden_row_guard() { next_finish_hook = std::exchange(ExecutorFinish_hook, finish); }

}  // namespace winnow

#include "executor/search/scan_node.hpp"

#include "am/pg/expressions.hpp"
#include "executor/search/explain.hpp"
#include "executor/search/key_column.hpp"
#include "executor/search/search_scan.hpp"

extern "C" {
#include "access/genam.h"
#include "access/tableam.h"
#include "executor/executor.h"
#include "utils/guc.h"
}

namespace winnow {
namespace {

int top_k_algorithm = static_cast<int>(TopKAlgorithm::Auto);

const config_enum_entry kTopKAlgorithms[] = {
    {"auto", static_cast<int>(TopKAlgorithm::Auto), false},
    {"bmw", static_cast<int>(TopKAlgorithm::BlockMaxWand), false},
    {"maxscore", static_cast<int>(TopKAlgorithm::MaxScore), false},
    {"exhaustive", static_cast<int>(TopKAlgorithm::Exhaustive), false},
    {nullptr, 0, false},
};

struct SearchNode {
  CustomScanState state;
  SearchScan* scan;  // owned by the executor's memory
  TupleTableSlot* marked_row;
};

SearchScan& scan_of(void* node) { return *static_cast<SearchNode*>(node)->scan; }

void begin(CustomScanState* node, EState* executor, int flags) {
  const auto plan = load_plan<SearchPlan>(castNode(CustomScan, node->ss.ps.plan));
  PlanState* bitmap_scan = nullptr;
  if (const List* children = castNode(CustomScan, node->ss.ps.plan)->custom_plans) {
    bitmap_scan = ExecInitNode(static_cast<Plan*>(linitial(children)), executor, flags);
    node->custom_ps = list_make1(bitmap_scan);
  }
  Relation index = index_open(plan.index, AccessShareLock);
  reinterpret_cast<SearchNode*>(node)->scan = pg_entry([&] {
    return make_in_context<SearchScan>(executor->es_query_cxt, &node->ss, plan, index, bitmap_scan);
  });
}

TupleTableSlot* next_scan_tuple(ScanState* node) {
  // What the scan allocates lazily must last as long as it does, whatever node asks for the row.
  MemoryContext previous = MemoryContextSwitchTo(node->ps.state->es_query_cxt);
  TupleTableSlot* tuple =
      pg_entry([&] { return scan_of(node).next(static_cast<TopKAlgorithm>(top_k_algorithm)); });
  MemoryContextSwitchTo(previous);
  return tuple;
}

// The one row that EvalPlanQual has the scan test, once. Null if there is none.
TupleTableSlot* row_to_recheck(SearchNode* node, EPQState* recheck, Index table) {
  if (std::exchange(recheck->relsubs_done[table - 1], true)) return nullptr;
  if (recheck->relsubs_slot[table - 1] != nullptr) return recheck->relsubs_slot[table - 1];
  if (node->marked_row == nullptr) {
    EState* executor = node->state.ss.ps.state;
    MemoryContext previous = MemoryContextSwitchTo(executor->es_query_cxt);
    node->marked_row =
        table_slot_create(node->state.ss.ss_currentRelation, &executor->es_tupleTable);
    MemoryContextSwitchTo(previous);
  }
  return EvalPlanQualFetchRowMark(recheck, table, node->marked_row) ? node->marked_row : nullptr;
}

TupleTableSlot* execute(CustomScanState* node) {
  EPQState* recheck = node->ss.ps.state->es_epq_active;
  const Index table = castNode(CustomScan, node->ss.ps.plan)->scan.scanrelid;
  if (recheck == nullptr ||
      !(recheck->relsubs_done[table - 1] || recheck->relsubs_slot[table - 1] != nullptr ||
        recheck->relsubs_rowmark[table - 1] != nullptr)) {
    TupleTableSlot* row = ExecScan(&node->ss, next_scan_tuple, nullptr);
    if (!TupIsNull(row)) scan_of(node).count_row();
    return row;
  }

  // ExecScan() would take the table's row for a scan tuple.
  TupleTableSlot* row = row_to_recheck(reinterpret_cast<SearchNode*>(node), recheck, table);
  if (TupIsNull(row)) return nullptr;
  MemoryContext previous = MemoryContextSwitchTo(node->ss.ps.state->es_query_cxt);
  const bool passes = pg_entry([&] { return scan_of(node).recheck(row); });
  MemoryContextSwitchTo(previous);
  if (!passes) return nullptr;
  ProjectionInfo* projection = node->ss.ps.ps_ProjInfo;
  return projection != nullptr ? ExecProject(projection) : node->ss.ss_ScanTupleSlot;
}

void rescan(CustomScanState* node) {
  pg_entry([&] { scan_of(node).restart(); });
  ExecScanReScan(&node->ss);
}

void end(CustomScanState* node) {
  pg_entry([&] { scan_of(node).close(); });
  if (node->custom_ps != NIL) ExecEndNode(static_cast<PlanState*>(linitial(node->custom_ps)));
  index_close(scan_of(node).index(), NoLock);
}

void explain(CustomScanState* node, List* ancestors, ExplainState* output) {
  pg_entry([&] { explain_search_scan(scan_of(node), &node->ss.ps, ancestors, output); });
}

const CustomExecMethods kExecMethods = {.CustomName = kSearchScanName,
                                        .BeginCustomScan = begin,
                                        .ExecCustomScan = execute,
                                        .EndCustomScan = end,
                                        .ReScanCustomScan = rescan,
                                        .ExplainCustomScan = explain};

Node* create_state(CustomScan* /*plan*/) {
  auto* node = static_cast<SearchNode*>(palloc0(sizeof(SearchNode)));
  NodeSetTag(node, T_CustomScanState);
  node->state.methods = &kExecMethods;
  return as_node(node);
}

}  // namespace

const CustomScanMethods kSearchScanMethods = {.CustomName = kSearchScanName,
                                              .CreateCustomScanState = create_state};

SearchScan* search_scan_of(CustomScanState* node) {
  return node->methods == &kExecMethods ? &scan_of(node) : nullptr;
}

void register_search_scan() {
  RegisterCustomScanMethods(&kSearchScanMethods);
  register_key_column_reader();
  DefineCustomEnumVariable("winnow.top_k_algorithm", "Chooses how the best scores are found.",
                           "All give the same rows and scores.", &top_k_algorithm,
                           static_cast<int>(TopKAlgorithm::Auto), kTopKAlgorithms, PGC_USERSET,
                           GUC_EXPLAIN, nullptr, nullptr, nullptr);
}

}  // namespace winnow

#include "executor/aggregate/scan_node.hpp"

#include <algorithm>

#include "am/pg/explain.hpp"
#include "am/pg/expressions.hpp"
#include "am/pg/node_rewrite.hpp"
#include "executor/aggregate/aggregate_scan.hpp"
#include "executor/hidden_rows.hpp"

extern "C" {
#include "access/genam.h"
#include "catalog/pg_type_d.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "rewrite/rewriteManip.h"
#include "storage/bufmgr.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"
#include "utils/ruleutils.h"
}

namespace winnow {
namespace {

// Each share costs a row for each group, and a late worker should still find one.
constexpr uint32 kSharesPerProcess = 4;

struct AggregateNode {
  CustomScanState state;
  AggregateScan* scan;  // owned by the executor's memory
};

AggregateScan& scan_of(CustomScanState* node) {
  return *reinterpret_cast<AggregateNode*>(node)->scan;
}

void begin(CustomScanState* node, EState* executor, int /*flags*/) {
  const auto plan = load_plan<AggregatePlan>(castNode(CustomScan, node->ss.ps.plan));
  Relation index = index_open(plan.index, AccessShareLock);
  reinterpret_cast<AggregateNode*>(node)->scan = pg_entry([&] {
    return make_in_context<AggregateScan>(executor->es_query_cxt, &node->ss, plan, index);
  });
}

TupleTableSlot* execute(CustomScanState* node) {
  PlanState* state = &node->ss.ps;
  TupleTableSlot* row = ExecClearTuple(node->ss.ss_ScanTupleSlot);
  ResetExprContext(state->ps_ExprContext);
  MemoryContext previous = MemoryContextSwitchTo(state->state->es_query_cxt);
  const bool found = pg_entry([&] { return scan_of(node).next(); });
  MemoryContextSwitchTo(previous);
  if (!found) return nullptr;

  ExecStoreVirtualTuple(row);
  if (state->ps_ProjInfo == nullptr) return row;
  state->ps_ExprContext->ecxt_scantuple = row;
  return ExecProject(state->ps_ProjInfo);
}

void rescan(CustomScanState* node) {
  pg_entry([&] { scan_of(node).restart(); });
}

void end(CustomScanState* node) {
  rescan(node);
  index_close(scan_of(node).index(), NoLock);
}

Size estimate_shared(CustomScanState* /*node*/, ParallelContext* /*parallel*/) {
  return sizeof(ParallelAggregate);
}

void initialize_shared(CustomScanState* node, ParallelContext* parallel, void* memory) {
  auto* shared = static_cast<ParallelAggregate*>(memory);
  const BlockNumber pages = RelationGetNumberOfBlocks(scan_of(node).table());
  shared->share_count =
      std::clamp((parallel->nworkers + 1) * kSharesPerProcess, 1U, std::max(pages, 1U));
  shared->share_pages = pages / shared->share_count;
  pg_atomic_init_u32(&shared->next_share, 0);
  for (pg_atomic_uint64& counter : shared->counters) pg_atomic_init_u64(&counter, 0);
  scan_of(node).join(shared);
}

void reinitialize_shared(CustomScanState* /*node*/, ParallelContext* /*parallel*/, void* memory) {
  pg_atomic_write_u32(&static_cast<ParallelAggregate*>(memory)->next_share, 0);
}

void initialize_worker(CustomScanState* node, shm_toc* /*contents*/, void* memory) {
  scan_of(node).join(static_cast<ParallelAggregate*>(memory));
}

void leave_shared(CustomScanState* node) { scan_of(node).leave(); }

// The tests of WHERE, with their columns back in place.
void explain_tests(CustomScanState* node, List* ancestors, ExplainState* output) {
  const AggregateScan& scan = scan_of(node);
  List* conditions = NIL;
  for (const TestSpec& test : scan.plan().tests) {
    if (test.filter != 0) continue;
    const KeySpec& condition = test.condition;
    auto* column = as_node(copyObjectImpl(index_key(scan.table(), scan.index(), condition.field)));
    ChangeVarNodes(column, 1,
                   static_cast<int>(castNode(CustomScan, node->ss.ps.plan)->scan.scanrelid), 0);
    if (condition.field == scan.plan().unnested_field) {
      column = make_call(F_UNNEST_ANYARRAY, TEXTOID, lappend(NIL, column));
    }
    const auto restore = [&](Node* part) {
      return IsA(part, CoerceToDomainValue) ? column : nullptr;
    };
    conditions = lappend(
        conditions,
        condition.expression == kNoExpression
            ? column
            : rewrite_nodes(list_nth(scan.plan().expressions, condition.expression), restore));
  }
  if (conditions == NIL) return;
  List* context = set_deparse_context_plan(output->deparse_cxt, node->ss.ps.plan, ancestors);
  ExplainPropertyText(
      "Value Filter",
      deparse_expression(as_node(make_ands_explicit(conditions)), context, output->verbose, false),
      output);
}

void explain(CustomScanState* node, List* ancestors, ExplainState* output) {
  const AggregateScan& scan = scan_of(node);
  ExplainPropertyText("Index", RelationGetRelationName(scan.index()), output);
  const char* condition = pg_entry([&] { return scan.where().describe(ancestors, output); });
  if (condition != nullptr) ExplainPropertyText("Index Cond", condition, output);
  explain_tests(node, ancestors, output);
  if (!explains_counters(&node->ss.ps, output)) return;
  const auto count = [&](const char* label, uint64_t value) {
    ExplainPropertyUInteger(label, nullptr, value, output);
  };
  const uint64_t opened = scan.counter(kBlocksOpened);
  count("Segments Searched", scan.counter(kSegmentsSearched));
  count("Segments Skipped", scan.counter(kSegmentsSkipped));
  count("Blocks Decoded", scan.counter(kBlocksDecoded));
  count("Blocks Skipped", opened - std::min(scan.counter(kBlocksDecoded), opened));
  count("Heap Fetches", scan.counter(kHeapFetches));
}

const CustomExecMethods kExecMethods{.CustomName = kAggregateScanName,
                                     .BeginCustomScan = begin,
                                     .ExecCustomScan = execute,
                                     .EndCustomScan = end,
                                     .ReScanCustomScan = rescan,
                                     .EstimateDSMCustomScan = estimate_shared,
                                     .InitializeDSMCustomScan = initialize_shared,
                                     .ReInitializeDSMCustomScan = reinitialize_shared,
                                     .InitializeWorkerCustomScan = initialize_worker,
                                     .ShutdownCustomScan = leave_shared,
                                     .ExplainCustomScan = explain};

Node* make_state(CustomScan* /*plan*/) {
  AggregateNode* node = palloc0_object(AggregateNode);
  NodeSetTag(node, T_CustomScanState);
  node->state.methods = &kExecMethods;
  return as_node(node);
}

}  // namespace

const CustomScanMethods kAggregateScanMethods{kAggregateScanName, make_state};

AggregateScan* aggregate_scan_of(CustomScanState* node) {
  return node->methods == &kExecMethods ? &scan_of(node) : nullptr;
}

}  // namespace winnow

#include "executor/search/key_column.hpp"

#include <algorithm>

#include "am/pg/expressions.hpp"
#include "executor/filter/subplan_keys.hpp"
#include "executor/search/scan_node.hpp"
#include "executor/search/search_scan.hpp"

extern "C" {
#include "executor/executor.h"
#include "pgstat.h"
#include "storage/predicate.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
}

namespace winnow {
namespace {

// The fast field that is all of the scan's result, if there is one.
const IndexColumn* returned_column(const CustomScan* plan, Relation index,
                                   const IndexColumns& columns) {
  if (plan->scan.plan.qual != NIL || list_length(plan->scan.plan.targetlist) != 1) return nullptr;
  const Node* output =
      strip_relabeling(as_node(linitial_node(TargetEntry, plan->scan.plan.targetlist)->expr));
  if (!IsA(output, Var)) return nullptr;
  const int position = reinterpret_cast<const Var*>(output)->varattno - 1;
  Expr* input = list_nth_node(TargetEntry, plan->custom_scan_tlist, position)->expr;
  if (!IsA(input, Var) || castNode(Var, input)->varattno <= 0) return nullptr;
  for (const IndexColumn& column : columns.columns) {
    if (index->rd_index->indkey.values[column.field] == castNode(Var, input)->varattno &&
        column.codec.traits().has_column) {
      return &column;
    }
  }
  return nullptr;
}

// Returns the number of rows.
uint64_t add_keys(VisibleDocs& visible, size_t position, FilterState& filter, FieldId field,
                  KeyList& keys) {
  const Segment& segment = visible.index().segments()[position];
  const DocSetPtr matches = matching_docs(segment, filter.filter());
  if (!matches) return 0;
  Column column = segment.column(field);
  const bool has_terms = segment.traits(field).has_ordinals();
  std::vector<bool> is_key(has_terms ? segment.terms(field).term_count() : 0);
  uint64_t rows = 0;
  for_each_window(*matches, segment.doc_count(), [&](Window& window) {
    visible.remove_invisible(position, window);
    filter.raise_errors_of(segment, window);
    rows += window.count();
    window.for_each([&](DocId doc) {
      const std::optional<int64_t> value = column.get(doc);
      if (!value) return keys.add_null();
      if (!has_terms) return keys.add_stored(*value);
      check_stored(static_cast<uint64_t>(*value) < is_key.size(),
                   "a keyword column has a value that its dictionary lacks");
      is_key[*value] = true;
    });
  });
  if (!has_terms) return rows;
  TermCursor terms = segment.terms(field).cursor();
  for (uint32_t ordinal = 0; ordinal < is_key.size(); ++ordinal) {
    check_interrupts();
    if (is_key[ordinal] && terms.seek(static_cast<TermId>(ordinal))) keys.add_stored(terms.term());
  }
  return rows;
}

SearchScan* scan_of_one_column(PlanState* node) {
  SearchScan* scan =
      IsA(node, CustomScanState) ? search_scan_of(castNode(CustomScanState, node)) : nullptr;
  if (scan == nullptr || scan->plan().recheck != NIL) return nullptr;
  const auto columns = IndexColumns::of(scan->index());
  const auto* column = returned_column(castNode(CustomScan, node->plan), scan->index(), *columns);
  // A cast that only relabels could still lead to a type that is stored in another way.
  const bool suits = column != nullptr &&
                     (column->codec.type() == ValueType::Keyword ||
                      column->codec.base_type() == pg_call([&] {
                        return getBaseType(TupleDescAttr(ExecGetResultType(node), 0)->atttypid);
                      }));
  return suits ? scan : nullptr;
}

std::span<PlanState* const> inputs_of(PlanState* node) {
  // PostgreSQL's own test of the subquery may be halfway through its input.
  if (IsA(node, MaterialState) && castNode(MaterialState, node)->tuplestorestate == nullptr) {
    return {&outerPlanState(node), 1};
  }
  if (!IsA(node, AppendState)) return {};
  // A partition that would be pruned at run time has no match.
  const AppendState* append = castNode(AppendState, node);
  return {append->appendplans, static_cast<size_t>(append->as_nplans)};
}

bool has_only_key_columns(PlanState* node) {
  check_recursion();
  const auto inputs = inputs_of(node);
  return inputs.empty() ? scan_of_one_column(node) != nullptr
                        : std::ranges::all_of(inputs, has_only_key_columns);
}

// It does for each node what ExecProcNode() would, but once for all rows.
uint64_t read_key_columns(PlanState* node, KeyList& keys) {
  pg_call([&] {
    if (node->chgParam != nullptr) ExecReScan(node);
    if (node->instrument != nullptr) InstrStartNode(node->instrument);
  });
  uint64_t rows = 0;
  if (SearchScan* scan = scan_of_one_column(node)) rows = scan->read_key_column(keys);
  for (PlanState* input : inputs_of(node)) rows += read_key_columns(input, keys);
  if (node->instrument != nullptr) {
    pg_call([&] { InstrStopNode(node->instrument, static_cast<double>(rows)); });
  }
  return rows;
}

}  // namespace

uint64_t SearchScan::read_key_column(KeyList& keys) {
  const FieldId field =
      returned_column(castNode(CustomScan, node_->ps.plan), index_, *columns_)->field;
  filter_.evaluate(node_->ps.ps_ExprContext);
  Relation table = node_->ss_currentRelation;
  Snapshot snapshot = node_->ps.state->es_snapshot;
  pg_call([&] {
    PredicateLockRelation(table, snapshot);
    PredicateLockRelation(index_, snapshot);
    pgstat_count_index_scan(index_);
  });
  // The keys that an attempt has added are right, and the next may add them again.
  uint64_t rows = 0;
  retries_.repeat([&] {
    VisibleDocs visible(table, index_, snapshot, retries_.pages_to_copy());
    const size_t segments = visible.index().segments().size();
    rows = 0;
    for (size_t i = 0; i < segments; ++i) rows += add_keys(visible, i, filter_, field, keys);
    counters_.segments_searched += segments;
    visibility_fetches_ += visible.take_heap_fetches();
  });
  return rows;
}

void register_key_column_reader() {
  set_key_column_reader([](PlanState* subplan, KeyList& keys) {
    if (!has_only_key_columns(subplan)) return false;
    read_key_columns(subplan, keys);
    return true;
  });
}

}  // namespace winnow

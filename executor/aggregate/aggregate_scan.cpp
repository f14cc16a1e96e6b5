#include "executor/aggregate/aggregate_scan.hpp"

#include <utility>

#include "am/storage/pause_point.hpp"
#include "text/index/counters.hpp"

extern "C" {
#include "access/parallel.h"
#include "executor/executor.h"
#include "pgstat.h"
#include "storage/predicate.h"
#include "utils/rel.h"
}

namespace winnow {
namespace {

constexpr uint64_t kEndOfPages = uint64_t{UINT32_MAX} + 1;

List* list_at(const List* lists, int position) {
  return static_cast<List*>(list_nth(lists, position));
}

}  // namespace

// The node gives up its table, or WHERE CURRENT OF would take it to stand on one of the rows.
AggregateScan::AggregateScan(ScanState* node, const AggregatePlan& plan, Relation index)
    : context_{.node = node,
               .table = std::exchange(node->ss_currentRelation, nullptr),
               .index = index,
               .columns = IndexColumns::of(index)},
      plan_(plan),
      tallies_(context_, plan_, filters_) {
  context_.expressions = pg_call([&] { return ExecInitExprList(plan.expressions, &node->ps); });
  for (int i = 0; i < list_length(plan.filters); ++i) {
    filters_.emplace_back(index, list_at(plan.filters, i), list_at(plan.filter_values, i),
                          &node->ps);
  }
}

void AggregateScan::start() {
  started_ = true;
  ScanState* node = context_.node;
  tallies_.evaluate_where();

  // The table is locked too, since a DELETE never touches the index and the scan skips its pages.
  Snapshot snapshot = node->ps.state->es_snapshot;
  pg_call([&] {
    PredicateLockRelation(context_.index, snapshot);
    PredicateLockRelation(context_.table, snapshot);
    pgstat_count_index_scan(context_.index);
  });
  visible_ = std::make_shared<VisibleDocs>(context_.table, context_.index, snapshot,
                                           retries_.pages_to_copy());
  tallies_.start(visible_->index().segments());
  if (max_cached_bytes_) {
    cache_ = std::make_unique<MatchCache>(tallies_, where().filter(), visible_, *max_cached_bytes_);
  }
  next_segment_ = static_cast<uint32_t>(visible_->index().segments().size());
}

void AggregateScan::finish() {
  walk_.reset();
  tallies_.clear();
  if (!visible_) return;
  counters_[kHeapFetches] +=
      visible_->take_heap_fetches() + std::exchange(context_.heap_fetches, 0);
  // The matches of all of a table's partitions wait for their search scans.
  if (cache_ && context_.table->rd_rel->relispartition) {
    visible_->release_idle_pages();
  }
  visible_.reset();
}

void AggregateScan::rewind() {
  held_.reset();
  walk_.reset();
  cache_.reset();
  finish();
  started_ = false;
  next_empty_set_ = 0;
  next_claimed_ = 0;
}

void AggregateScan::restart() {
  rewind();
  claimed_.clear();
}

void AggregateScan::leave() {
  if (shared_ == nullptr) return;
  for (size_t i = 0; i < kAggregateCounters; ++i) {
    if (IsParallelWorker()) {
      pg_atomic_fetch_add_u64(&shared_->counters[i], static_cast<int64>(counters_[i]));
    } else {
      counters_[i] += pg_atomic_read_u64(&shared_->counters[i]);
    }
  }
  shared_ = nullptr;
}

bool AggregateScan::claim_pages() {
  if (next_claimed_ == claimed_.size()) {
    if (shared_ == nullptr) {
      if (!claimed_.empty()) return false;
      claimed_.push_back({0, kEndOfPages});
    } else {
      const uint64_t share = pg_atomic_fetch_add_u32(&shared_->next_share, 1);
      if (share >= shared_->share_count) return false;
      const uint64_t first = share * shared_->share_pages;
      const bool is_last = share + 1 == shared_->share_count;
      claimed_.push_back({first, is_last ? kEndOfPages : first + shared_->share_pages});
    }
  }
  pages_ = claimed_[next_claimed_++];
  return true;
}

// Moves to the next segment that has docs on the claimed pages.
bool AggregateScan::next_walk() {
  if (walk_) {
    ++counters_[walk_->was_skipped() ? kSegmentsSkipped : kSegmentsSearched];
    pause_point("aggregate: segment done");
  }
  walk_.reset();
  const std::span<const Segment> segments = visible_->index().segments();
  while (!segments.empty()) {
    if (next_segment_ == segments.size()) {
      if (!claim_pages()) break;
      next_segment_ = 0;
    }
    const Segment& segment = segments[next_segment_++];
    PageDirectory directory = segment.directory();
    const auto first_doc_from = [&](uint64_t page) {
      return page >= kEndOfPages ? segment.doc_count()
                                 : directory.first_doc_from(static_cast<uint32_t>(page));
    };
    const DocId first = first_doc_from(pages_.first);
    const DocId end = first_doc_from(pages_.end);
    if (first >= end) continue;
    const Matches matches{.segments = segments, .filter = where().filter(), .visible = &*visible_};
    walk_.emplace(matches, next_segment_ - 1, cache_ ? *cache_ : static_cast<Collector&>(tallies_),
                  first, end);
    return true;
  }
  return false;
}

bool AggregateScan::next_partial_row(TupleTableSlot* row) {
  const auto in_row_memory = [&](auto fill) {
    MemoryContext previous =
        MemoryContextSwitchTo(context_.node->ps.ps_ExprContext->ecxt_per_tuple_memory);
    const bool found = fill();
    MemoryContextSwitchTo(previous);
    return found;
  };
  while (visible_) {
    if (walk_) {
      if (in_row_memory([&] { return tallies_.next(row); })) return true;
      if (walk_->advance()) continue;
    }
    if (next_walk()) continue;
    if (in_row_memory([&] { return tallies_.next_total(row); })) return true;
    finish();
  }
  return false;
}

// A grouping set without keys has its row even when nothing matches.
bool AggregateScan::next_empty_group(TupleTableSlot* row) {
  while (!plan_.keys.empty() && next_empty_set_ < plan_.sets.size()) {
    const GroupingSetSpec& set = plan_.sets[next_empty_set_++];
    if (set.keys != 0) continue;
    start_aggregate_row(set, plan_.keys.size(), row);
    return true;
  }
  return false;
}

void AggregateScan::add_up_counts(TupleTableSlot* row) {
  std::vector<int64> totals(row->tts_tupleDescriptor->natts);
  while (next_partial_row(row)) {
    for (size_t i = 0; i < totals.size(); ++i) {
      if (!row->tts_isnull[i]) totals[i] += DatumGetInt64(row->tts_values[i]);
    }
    ResetExprContext(context_.node->ps.ps_ExprContext);
  }
  for (size_t i = 0; i < totals.size(); ++i) {
    row->tts_values[i] = Int64GetDatum(totals[i]);
    row->tts_isnull[i] = false;
  }
}

bool AggregateScan::next_row() {
  TupleTableSlot* row = context_.node->ss_ScanTupleSlot;
  const bool is_first = !started_;
  if (is_first) start();
  if (plan_.role != ScanRole::Final) return next_partial_row(row) || next_empty_group(row);
  if (is_first) add_up_counts(row);
  return is_first;
}

// On a standby no row is returned until all are found, since a partial row cannot be taken back.
bool AggregateScan::next_held_row() {
  const auto find_all = [&] {
    held_.emplace(context_.node->ss_ScanTupleSlot);
    while (next_row()) {
      held_->add();
      ResetExprContext(context_.node->ps.ps_ExprContext);
    }
  };
  while (!held_) {
    if (!retries_.attempt(find_all)) rewind();
  }
  return held_->next();
}

bool AggregateScan::next() {
  const PostingCounters before = posting_counters;
  const bool found = reads_on_standby() ? next_held_row() : next_row();
  counters_[kBlocksOpened] += posting_counters.blocks_opened - before.blocks_opened;
  counters_[kBlocksDecoded] += posting_counters.blocks_decoded - before.blocks_decoded;
  return found;
}

}  // namespace winnow

// Runs an aggregate scan: visits the segments of one index and yields their partial rows.
#pragma once

#include <array>
#include <deque>
#include <optional>

#include "am/index/standby_retries.hpp"
#include "executor/aggregate/held_rows.hpp"
#include "executor/aggregate/tally_collector.hpp"
#include "executor/collect/segment_walk.hpp"
#include "executor/filter/filter_state.hpp"

extern "C" {
#include "port/atomics.h"
}

namespace winnow {

enum AggregateCounter : uint8_t {
  kSegmentsSearched,
  kSegmentsSkipped,
  kBlocksOpened,
  kBlocksDecoded,
  kHeapFetches,
  kAggregateCounters,
};

// The processes of a parallel scan may see different segments, since merges go on meanwhile. So
// they share out the table's pages, on which they agree.
struct ParallelAggregate {
  pg_atomic_uint32 next_share;
  uint32 share_count;
  uint32 share_pages;  // but the last share has all the rest

  pg_atomic_uint64 counters[kAggregateCounters];
};

class AggregateScan {
 public:
  AggregateScan(ScanState* node, const AggregatePlan& plan, Relation index);

  // Fills the node's scan tuple. Call it in the executor's memory context.
  bool next();

  // Gives up every pin. The next row is the first again.
  void restart();

  void join(ParallelAggregate* shared) { shared_ = shared; }

  // A worker hands in its counters, and the leader takes them over.
  void leave();

  // The next run keeps its matches, in at most so many bytes. Not for a parallel scan.
  void keep_matches(size_t max_bytes) { max_cached_bytes_ = max_bytes; }

  // Null unless a run has reached its end. They last until the next one.
  std::unique_ptr<MatchCache> take_matches() { return visible_ ? nullptr : std::move(cache_); }

  const AggregatePlan& plan() const { return plan_; }
  Relation table() const { return context_.table; }
  Relation index() const { return context_.index; }
  const FilterState& where() const { return filters_.front(); }
  uint64_t counter(AggregateCounter which) const { return counters_[which]; }

 private:
  struct PageRange {
    uint64_t first;
    uint64_t end;
  };

  bool next_row();
  bool next_held_row();
  void rewind();
  void start();
  void finish();
  bool next_partial_row(TupleTableSlot* row);
  bool next_empty_group(TupleTableSlot* row);
  void add_up_counts(TupleTableSlot* row);
  bool next_walk();
  bool claim_pages();

  AggregateContext context_;
  AggregatePlan plan_;
  std::deque<FilterState> filters_;
  ParallelAggregate* shared_ = nullptr;
  std::array<uint64_t, kAggregateCounters> counters_{};

  bool started_ = false;
  size_t next_empty_set_ = 0;
  std::vector<PageRange> claimed_;  // which a retry goes through again
  size_t next_claimed_ = 0;
  PageRange pages_{};
  uint32_t next_segment_ = 0;
  std::optional<size_t> max_cached_bytes_;
  std::shared_ptr<VisibleDocs> visible_;
  std::unique_ptr<MatchCache> cache_;  // if a search scan is going to read the matches
  TallyCollector tallies_;
  std::optional<SegmentWalk> walk_;
  StandbyRetries retries_;
  std::optional<HeldRows> held_;
};

}  // namespace winnow

// The collector of counts, facets and other aggregates. It feeds every pass, and yields their rows.
#pragma once

#include <deque>
#include <vector>

#include "executor/aggregate/element_matches.hpp"
#include "executor/aggregate/facet_leaders.hpp"
#include "executor/filter/filter_state.hpp"
#include "text/search/collector.hpp"

namespace winnow {

// One segment is open at a time, and is full when its groups fill work_mem. Its rows must be read
// after each merge.
class TallyCollector final : public Collector {
 public:
  // `filters` has WHERE, which is the driver's to apply, and then each FILTER.
  TallyCollector(AggregateContext& context, const AggregatePlan& plan,
                 std::deque<FilterState>& filters);

  // Each run begins with these two. A FILTER is evaluated only once a row has passed WHERE.
  void evaluate_where();
  void start(std::span<const Segment> segments) { segments_ = segments; }

  Needs needs() const override { return only_counts_ ? Needs::Count : Needs::Docs; }
  std::unique_ptr<SegmentCollector> open(uint32_t segment, uint64_t expected) override;

  // The rows of the last merge; see PassRows::next(). Call it in the node's per-tuple memory.
  bool next(TupleTableSlot* row);

  // After the last segment, the rows for all of them: a plain count's, or those of facets.
  bool next_total(TupleTableSlot* row);

  // Gives up every pin.
  void clear();

 private:
  class SegmentTally;

  const Filter& filter(size_t position);
  std::vector<PassRows> start_passes(uint64_t expected);
  void finish_passes(std::vector<PassRows> passes);
  bool tally_next_element();

  AggregateContext& context_;
  const AggregatePlan& plan_;
  std::vector<TallyPass> passes_;
  std::vector<std::optional<FacetLeaders>> leaders_;  // for each pass
  std::deque<FilterState>& filters_;
  size_t evaluated_ = 0;  // of the filters
  bool only_counts_ = false;

  std::span<const Segment> segments_;
  int64 count_ = 0;                         // if it only counts
  std::optional<SegmentValues> values_;     // of the last segment that was opened
  std::optional<ElementMatches> elements_;  // of the last merge, if the scan unnests an array
  std::vector<PassRows> merged_;
  size_t next_merged_ = 0;
};

}  // namespace winnow

// One pass over some of a segment's docs: it takes their windows, then yields its rows.
#pragma once

#include <vector>

#include "columnar/tally.hpp"
#include "executor/aggregate/facet_state.hpp"
#include "executor/aggregate/passes.hpp"
#include "executor/aggregate/segment_values.hpp"

namespace winnow {

// Sets every column to NULL but the set's GROUPING()s, which follow the keys.
void start_aggregate_row(const GroupingSetSpec& set, size_t key_count, TupleTableSlot* row);

inline void set_column(TupleTableSlot* row, size_t column, NullableDatum value) {
  row->tts_values[column] = value.value;
  row->tts_isnull[column] = value.isnull;
}

// A facet's partial state. `add_values` is given a function that takes a value and its count.
template <class AddValues>
NullableDatum facet_state(const AggregateSpec& aggregate, NullableDatum limit,
                          AddValues add_values) {
  std::optional<FacetSerializer> serializer;
  pg_call(
      [&] { serializer.emplace(make_facet_header(aggregate.type, aggregate.collation, limit)); });
  add_values([&](NullableDatum value, uint64_t count) {
    pg_call([&] { serializer->add(value, static_cast<int64>(count)); });
  });
  return {serializer->finish(), false};
}

class PassRows {
 public:
  // All of these must outlive it. `max_cells` is for Tally::count_by().
  PassRows(const TallyPass& pass, const AggregatePlan& plan, SegmentValues& values,
           size_t max_cells);

  int32_t filter() const { return pass_->filter; }

  void add(SharedWindow& window);
  size_t memory_used() const { return tally_.memory_used() + windows_.capacity() * sizeof(Window); }

  // Call this after the last window.
  const Tally& finish() {
    tally_.finish();
    return tally_;
  }

  // Leaves the groups to another.
  void skip_rows() { next_ = tally_.group_count(); }

  // Fills in the values of `row`, made in the current memory context. False after the last.
  bool next(TupleTableSlot* row);

 private:
  using Groups = std::span<const GroupId>;

  void order_groups();
  NullableDatum state_of(const AggregateSpec& aggregate, size_t measure, Groups groups);
  NullableDatum measured_state(const AggregateSpec& aggregate, size_t measure, GroupId group);
  NullableDatum value_counts(const AggregateSpec& aggregate, Groups groups);
  NullableDatum element_facet(const AggregateSpec& aggregate);
  template <class Visit>
  void for_each_value(const AggregateSpec& aggregate, Groups groups, Visit visit);
  std::optional<int64_t> folded_key(GroupId group) const {
    return pass_->folded ? tally_.key(group, pass_->keys.size()) : std::nullopt;
  }

  const TallyPass* pass_;
  std::span<const KeySpec> keys_;
  std::span<const AggregateSpec> aggregates_;
  SegmentValues* values_;

  Tally tally_;
  std::vector<Window> windows_;  // for an element facet, a bit a doc

  // A row is one group of the tally or, with a folded key, a run of them with one parent.
  std::vector<GroupId> order_;
  size_t next_ = 0;
};

}  // namespace winnow

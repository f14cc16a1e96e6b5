#include "executor/aggregate/facet_leaders.hpp"

#include <algorithm>

#include "executor/aggregate/partial_states.hpp"

extern "C" {
#include "miscadmin.h"
}

namespace winnow {
namespace {

// The n-th largest of the items' counts, or 0 if they are fewer.
template <class Items, class Count>
uint64_t nth_largest(const Items& items, size_t n, Count count_of) {
  if (items.size() < n) return 0;
  std::vector<uint64_t> heap(n);  // the least is first
  for (const auto& item : items) {
    if (count_of(item) <= heap.front()) continue;
    std::pop_heap(heap.begin(), heap.end(), std::greater());
    heap.back() = count_of(item);
    std::push_heap(heap.begin(), heap.end(), std::greater());
  }
  return heap.front();
}

}  // namespace

bool FacetLeaders::suits(const TallyPass& pass, std::span<const AggregateSpec> aggregates,
                         const IndexColumns& columns) {
  if (pass.set->keys != 0 || !pass.folded || pass.folded->expression != kNoExpression) return false;
  const Codec& codec = columns[pass.folded->field].codec;
  return std::all_of(pass.outputs.begin(), pass.outputs.end(), [&](TallyPass::Output output) {
    const AggregateSpec& aggregate = aggregates[output.aggregate];
    return aggregate.kind == AggregateKind::Facet &&
           codec.stored_equality_is_exact(aggregate.collation);
  });
}

bool FacetLeaders::take(const Segment& segment, const Tally& tally) {
  const size_t bytes = (entry_count_ + tally.group_count()) * sizeof(Entry);
  has_refused_ = has_refused_ || bytes > static_cast<size_t>(work_mem) * 1024;
  if (has_refused_ || tally.group_count() == 0) return false;

  Share& share = shares_.emplace_back(Share{.segment = &segment});
  share.entries.reserve(tally.group_count());
  for (GroupId group = 0; group < tally.group_count(); ++group) {
    if (const std::optional<int64_t> stored = tally.key(group, 0)) {
      Entry& entry = share.entries.emplace_back();
      entry.stored = *stored;
      entry.count = tally.count(group);
      share.docs += tally.count(group);
    } else {
      nulls_ += tally.count(group);
    }
  }
  entry_count_ += share.entries.size();
  return true;
}

// Calls visit(entry, total) for each of the share's entries whose value is one of `values`.
template <class Visit>
void FacetLeaders::for_each_entry(const Share& share, std::map<Value, uint64_t>& values,
                                  Visit visit) const {
  SegmentValues segment(*context_, *share.segment);
  std::vector<std::pair<int64_t, uint64_t*>> wanted;  // ascending, as ordinals follow the terms
  for (auto& [value, total] : values) {
    check_interrupts();
    const std::optional<int64_t> stored =
        has_terms() ? segment.ordinal(field(), value.second) : value.first;
    if (stored) wanted.emplace_back(*stored, &total);
  }
  for (const Entry& entry : share.entries) {
    const auto found = std::partition_point(wanted.begin(), wanted.end(), [&](const auto& other) {
      return other.first < entry.stored;
    });
    if (found != wanted.end() && found->first == entry.stored) visit(entry, *found->second);
  }
}

// The values that have, in some share, at least its `least` count. Nothing if looking each up in
// every share is no less work than handing on all entries.
std::optional<std::map<FacetLeaders::Value, uint64_t>> FacetLeaders::reaching(
    std::span<const uint64_t> least) const {
  std::map<Value, uint64_t> values;
  for (size_t i = 0; i < shares_.size(); ++i) {
    SegmentValues segment(*context_, *shares_[i].segment);
    for (const Entry& entry : shares_[i].entries) {
      if (entry.count < least[i]) continue;
      check_interrupts();
      values.try_emplace(has_terms() ? Value(0, segment.term(field(), entry.stored))
                                     : Value(entry.stored, {}));
      if (values.size() * shares_.size() * 4 > entry_count_) return std::nullopt;
    }
  }
  return values;
}

// The totals of each share's most frequent values give a count that the leaders must reach. A value
// that reaches it has, in some share, at least that share's part of it.
void FacetLeaders::keep_leaders(size_t wanted) {
  std::vector<uint64_t> least;
  uint64_t docs = 0;
  for (const Share& share : shares_) {
    least.push_back(nth_largest(share.entries, wanted, [](Entry entry) { return entry.count; }));
    docs += share.docs;
  }
  if (shares_.size() == 1) {
    std::erase_if(shares_[0].entries, [&](Entry entry) { return entry.count < least[0]; });
    return;
  }

  auto values = reaching(least);
  if (!values || docs == 0) return;
  for (const Share& share : shares_) {
    for_each_entry(share, *values, [](Entry entry, uint64_t& total) { total += entry.count; });
  }
  const unsigned __int128 bar =
      nth_largest(*values, wanted, [](const auto& value) { return value.second; });
  for (size_t i = 0; i < shares_.size(); ++i) {
    least[i] = static_cast<uint64_t>((bar * shares_[i].docs + docs - 1) / docs);
  }

  values = reaching(least);
  if (!values) return;
  for (Share& share : shares_) {
    std::vector<Entry> kept;
    for_each_entry(share, *values,
                   [&](Entry entry, uint64_t& /*total*/) { kept.push_back(entry); });
    share.entries = std::move(kept);
  }
}

NullableDatum FacetLeaders::state_of(const AggregateSpec& facet, NullableDatum limit) const {
  return facet_state(facet, limit, [&](auto add) {
    for (const Share& share : shares_) {
      SegmentValues segment(*context_, *share.segment);
      for (const Entry& entry : share.entries) {
        check_interrupts();
        add(segment.key_value(facet.argument, entry.stored), entry.count);
      }
    }
    if (nulls_ > 0) add(kNullDatum, nulls_);
  });
}

bool FacetLeaders::flush(TupleTableSlot* row, size_t key_count) {
  if (shares_.empty()) return false;
  std::vector<NullableDatum> limits;
  int32 wanted = 1;
  for (const TallyPass::Output& output : pass_->outputs) {
    const NullableDatum& limit =
        limits.emplace_back(SegmentValues(*context_, *shares_[0].segment)
                                .evaluate(aggregates_[output.aggregate].limit));
    if (!limit.isnull) wanted = std::max(wanted, DatumGetInt32(limit.value));
  }
  if (!has_refused_) keep_leaders(wanted);

  start_aggregate_row(*pass_->set, key_count, row);
  for (size_t i = 0; i < limits.size(); ++i) {
    const AggregateSpec& facet = aggregates_[pass_->outputs[i].aggregate];
    set_column(row, facet.column, state_of(facet, limits[i]));
  }
  clear();
  return true;
}

void FacetLeaders::clear() {
  shares_.clear();
  entry_count_ = 0;
  nulls_ = 0;
  has_refused_ = false;
}

}  // namespace winnow

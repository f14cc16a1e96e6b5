#include "executor/aggregate/pass_rows.hpp"

#include <algorithm>
#include <numeric>

#include "executor/aggregate/partial_states.hpp"

namespace winnow {

void start_aggregate_row(const GroupingSetSpec& set, size_t key_count, TupleTableSlot* row) {
  std::fill_n(row->tts_isnull, row->tts_tupleDescriptor->natts, true);
  for (int i = 0; i < list_length(set.groupings); ++i) {
    set_column(row, key_count + i, {Int32GetDatum(list_nth_int(set.groupings, i)), false});
  }
}

PassRows::PassRows(const TallyPass& pass, std::span<const KeySpec> keys,
                   std::span<const AggregateSpec> aggregates, SegmentValues& values,
                   size_t max_cells)
    : pass_(&pass), keys_(keys), aggregates_(aggregates), values_(&values) {
  const auto column = [&](int32_t field) {
    return values.segment().column(static_cast<FieldId>(field));
  };
  if (pass.measures.empty() && pass.keys.size() + (pass.folded ? 1 : 0) == 1) {
    const KeySpec& key = pass.folded ? *pass.folded : keys[pass.keys.front()];
    tally_.count_by(column(key.field), values.buckets(key), max_cells);
    return;
  }
  for (const size_t key : pass.keys) {
    tally_.add_key(column(keys[key].field), values.buckets(keys[key]));
  }
  if (pass.folded) tally_.add_key(column(pass.folded->field), values.buckets(*pass.folded));
  for (const TallyPass::MeasureSpec& measure : pass.measures) {
    if (measure.kind == AggregateKind::IntegerSum) {
      tally_.add_measure(column(measure.field), std::make_unique<IntegerSummaries>());
    } else {
      tally_.add_measure(column(measure.field),
                         std::make_unique<FloatSums>(measure.kind, values.codec(measure.field)));
    }
  }
}

void PassRows::add(SharedWindow& window) {
  tally_.add(window);
  if (pass_->element_field && window.count() > 0) windows_.push_back(window.window());
}

// By parent, which makes the runs to fold, and then by the last key, so that its dictionary is read
// forwards.
void PassRows::order_groups() {
  order_.resize(tally_.group_count());
  if (order_.size() == 1) return;
  const size_t last_key = pass_->keys.size() - (pass_->folded ? 0 : 1);
  const int32_t field = pass_->folded ? pass_->folded->field : keys_[pass_->keys.back()].field;
  if (last_key == 0 && values_->codec(field).traits().has_integers()) {
    std::iota(order_.begin(), order_.end(), 0);
    return;
  }
  std::vector<std::pair<uint64_t, GroupId>> sorted(order_.size());
  for (GroupId group = 0; group < sorted.size(); ++group) {
    const auto ordinal = static_cast<uint32_t>(tally_.key(group, last_key).value_or(-1));
    sorted[group] = {(uint64_t{tally_.parent(group)} << 32) | ordinal, group};
  }
  const auto by_key = [](const auto& a, const auto& b) { return a.first < b.first; };
  if (!std::is_sorted(sorted.begin(), sorted.end(), by_key)) {
    std::sort(sorted.begin(), sorted.end(), by_key);
  }
  for (size_t i = 0; i < sorted.size(); ++i) order_[i] = sorted[i].second;
}

bool PassRows::next(TupleTableSlot* row) {
  if (next_ == tally_.group_count()) return false;
  if (next_ == 0) order_groups();
  const size_t first = next_++;
  const GroupId group = order_[first];
  while (pass_->folded && next_ < order_.size() &&
         tally_.parent(order_[next_]) == tally_.parent(group)) {
    ++next_;
  }

  start_aggregate_row(*pass_->set, keys_.size(), row);
  for (size_t i = 0; i < pass_->keys.size(); ++i) {
    const size_t key = pass_->keys[i];
    set_column(row, key, values_->key_value(keys_[key], tally_.key(group, i)));
  }
  const size_t first_aggregate = row->tts_tupleDescriptor->natts - aggregates_.size();
  const Groups groups = Groups(order_).subspan(first, next_ - first);
  for (const TallyPass::Output& output : pass_->outputs) {
    set_column(row, first_aggregate + output.aggregate,
               state_of(aggregates_[output.aggregate], output.measure, groups));
  }
  return true;
}

NullableDatum PassRows::state_of(const AggregateSpec& aggregate, size_t measure, Groups groups) {
  const auto summary = [&]() -> auto& {
    return static_cast<const IntegerSummaries&>(tally_.measure(measure))[groups.front()];
  };
  switch (aggregate.kind) {
    case AggregateKind::Count:
      return {Int64GetDatum(tally_.count(groups.front())), false};
    case AggregateKind::IntegerSum:
    case AggregateKind::IntegerAverage:
    case AggregateKind::BigintSum:
      return integer_state(aggregate.kind, summary());
    case AggregateKind::Minimum:
    case AggregateKind::Maximum:
      return extreme(aggregate, summary());
    case AggregateKind::Float4Sum:
    case AggregateKind::Float8Sum:
    case AggregateKind::FloatAverage:
      return static_cast<const FloatSums&>(tally_.measure(measure)).state(groups.front());
    case AggregateKind::NumericSum:
      return numeric_sum(aggregate, groups);
    case AggregateKind::CollatedMinimum:
    case AggregateKind::CollatedMaximum:
      return collated_extreme(aggregate, groups);
    case AggregateKind::Facet:
      return facet(aggregate, groups);
    case AggregateKind::ElementFacet:
      return element_facet(aggregate);
  }
  pg_unreachable();
}

NullableDatum PassRows::extreme(const AggregateSpec& aggregate,
                                const IntegerSummaries::Summary& summary) {
  if (summary.count == 0) return kNullDatum;
  const int64_t stored = aggregate.kind == AggregateKind::Minimum ? summary.min : summary.max;
  return values_->key_value(aggregate.argument, stored);
}

NullableDatum PassRows::collated_extreme(const AggregateSpec& aggregate, Groups groups) {
  const int32_t field = aggregate.argument.field;
  const Codec& codec = values_->codec(field);
  const bool has_terms = codec.traits().has_ordinals();
  std::optional<GroupId> best;
  std::string best_term;
  for (const GroupId group : groups) {
    check_interrupts();
    const std::optional<int64_t> stored = folded_key(group);
    if (!stored) continue;
    const std::string_view term = has_terms ? values_->term(field, *stored) : std::string_view();
    if (best) {
      const int order = has_terms ? codec.compare(term, best_term, aggregate.collation)
                                  : codec.compare(*stored, *folded_key(*best));
      if (aggregate.kind == AggregateKind::CollatedMinimum ? order >= 0 : order <= 0) continue;
    }
    best = group;
    best_term = term;
  }
  if (!best) return kNullDatum;
  return values_->key_value(aggregate.argument, folded_key(*best));
}

NullableDatum PassRows::numeric_sum(const AggregateSpec& aggregate, Groups groups) {
  NumericSum sum;
  for (const GroupId group : groups) {
    check_interrupts();
    const NullableDatum value = values_->key_value(aggregate.argument, folded_key(group));
    if (!value.isnull) sum.add(value.value, tally_.count(group));
  }
  return sum.state();
}

NullableDatum PassRows::facet(const AggregateSpec& aggregate, Groups groups) {
  return facet_state(aggregate, values_->evaluate(aggregate.limit), [&](auto add) {
    for (const GroupId group : groups) {
      check_interrupts();
      add(values_->key_value(aggregate.argument, folded_key(group)), tally_.count(group));
    }
  });
}

uint32_t PassRows::count_docs_in(DocSet& set) const {
  uint32_t count = 0;
  for (auto window = windows_.begin(); window != windows_.end();) {
    const DocId start = window_start(set.next_candidate(window->start));
    if (start == window->start) {
      Window members = *window++;
      set.restrict(members);
      count += members.count();
    } else {
      window = std::partition_point(window, windows_.end(),
                                    [start](const Window& docs) { return docs.start < start; });
    }
  }
  return count;
}

NullableDatum PassRows::element_facet(const AggregateSpec& aggregate) {
  const Codec& codec = values_->codec(aggregate.argument.field);
  const TermField terms = values_->segment().terms(static_cast<FieldId>(aggregate.argument.field));
  return facet_state(aggregate, values_->evaluate(aggregate.limit), [&](auto add) {
    TermCursor cursor = terms.cursor();
    for (bool more = cursor.seek(std::string_view()); more; more = cursor.next()) {
      check_interrupts();
      const uint32_t count = count_docs_in(*terms.docs(cursor.entry()));
      if (count == 0) continue;
      const std::string_view term = cursor.term();
      add(term == kNullElement ? kNullDatum : NullableDatum{codec.from_bytes(term), false}, count);
    }
  });
}

}  // namespace winnow

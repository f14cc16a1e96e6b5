#include "executor/aggregate/pass_rows.hpp"

#include <algorithm>
#include <numeric>

#include "executor/aggregate/element_matches.hpp"
#include "executor/aggregate/partial_states.hpp"
#include "executor/aggregate/value_counts.hpp"

namespace winnow {
namespace {

// A row's state holds at most so many distinct values.
constexpr size_t kMostFolded = 8192;

using SortedGroup = std::pair<uint64_t, GroupId>;

// A radix sort, by those bytes in which the keys differ.
void sort_by_key(std::vector<SortedGroup>& groups) {
  uint64_t varying = 0;
  for (const SortedGroup& group : groups) varying |= group.first ^ groups.front().first;
  std::vector<SortedGroup> moved(groups.size());
  for (int shift = 0; shift < 64; shift += 8) {
    const auto digit = [shift](uint64_t key) { return static_cast<uint8_t>(key >> shift); };
    if (digit(varying) == 0) continue;
    std::array<uint32_t, 256> places{};
    for (const SortedGroup& group : groups) ++places[digit(group.first)];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
    for (const SortedGroup& group : groups) moved[places[digit(group.first)]++] = group;
    groups.swap(moved);
  }
}

}  // namespace

void start_aggregate_row(const GroupingSetSpec& set, size_t key_count, TupleTableSlot* row) {
  std::fill_n(row->tts_isnull, row->tts_tupleDescriptor->natts, true);
  for (int i = 0; i < list_length(set.groupings); ++i) {
    set_column(row, key_count + i, {Int32GetDatum(list_nth_int(set.groupings, i)), false});
  }
}

PassRows::PassRows(const TallyPass& pass, const AggregatePlan& plan, SegmentValues& values,
                   size_t max_cells)
    : pass_(&pass), keys_(plan.keys), aggregates_(plan.aggregates), values_(&values) {
  const auto column = [&](int32_t field) {
    return values.segment().column(static_cast<FieldId>(field));
  };
  if (pass.measures.empty() && pass.keys.size() + (pass.folded ? 1 : 0) == 1) {
    const KeySpec& key = pass.folded ? *pass.folded : keys_[pass.keys.front()];
    tally_.count_by(column(key.field), values.buckets(key), max_cells);
    return;
  }
  for (const size_t key : pass.keys) {
    tally_.add_key(column(keys_[key].field), values.buckets(keys_[key]));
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
  const bool has_terms = values_->codec(field).traits().has_terms;
  if (last_key == 0 && (!has_terms || tally_.keys_ascend())) {
    std::iota(order_.begin(), order_.end(), 0);
    return;
  }
  std::vector<SortedGroup> sorted(order_.size());
  for (GroupId group = 0; group < sorted.size(); ++group) {
    const auto ordinal = has_terms ? tally_.key(group, last_key).value_or(UINT32_MAX) : 0;
    sorted[group] = {(uint64_t{tally_.parent(group)} << 32) | static_cast<uint32_t>(ordinal),
                     group};
  }
  if (!std::is_sorted(sorted.begin(), sorted.end())) sort_by_key(sorted);
  for (size_t i = 0; i < sorted.size(); ++i) order_[i] = sorted[i].second;
}

bool PassRows::next(TupleTableSlot* row) {
  if (next_ == tally_.group_count()) return false;
  if (next_ == 0) order_groups();
  const size_t first = next_++;
  const GroupId group = order_[first];
  while (pass_->folded && next_ < std::min(order_.size(), first + kMostFolded) &&
         tally_.parent(order_[next_]) == tally_.parent(group)) {
    ++next_;
  }

  start_aggregate_row(*pass_->set, keys_.size(), row);
  for (size_t i = 0; i < pass_->keys.size(); ++i) {
    const size_t key = pass_->keys[i];
    set_column(row, key, values_->key_value(keys_[key], tally_.key(group, i)));
  }
  for (const size_t key : pass_->fixed_keys) {
    set_column(row, key, values_->key_value(keys_[key], std::nullopt));
  }
  const Groups groups = Groups(order_).subspan(first, next_ - first);
  for (const TallyPass::Output& output : pass_->outputs) {
    const AggregateSpec& aggregate = aggregates_[output.aggregate];
    set_column(row, aggregate.column, state_of(aggregate, output.measure, groups));
  }
  return true;
}

// Calls visit(value, count) with the argument in each of the groups.
template <class Visit>
void PassRows::for_each_value(const AggregateSpec& aggregate, Groups groups, Visit visit) {
  check_interrupts();
  for (const GroupId group : groups) {
    visit(values_->key_value(aggregate.argument, folded_key(group)), tally_.count(group));
  }
}

NullableDatum PassRows::state_of(const AggregateSpec& aggregate, size_t measure, Groups groups) {
  switch (aggregate.kind) {
    case AggregateKind::ElementFacet:
      return element_facet(aggregate);
    case AggregateKind::ValueCounts:
      return value_counts(aggregate, groups);
    case AggregateKind::Facet:
      return facet_state(aggregate, values_->evaluate(aggregate.limit),
                         [&](auto add) { for_each_value(aggregate, groups, add); });
    default:
      break;
  }
  if (aggregate.source == ArgumentSource::None) {
    return {Int64GetDatum(tally_.count(groups.front())), false};
  }
  if (aggregate.source == ArgumentSource::Measure) {
    return measured_state(aggregate, measure, groups.front());
  }
  FoldedState folded(aggregate);
  for_each_value(aggregate, groups,
                 [&](NullableDatum value, uint32_t count) { folded.add(value, count); });
  return folded.state();
}

NullableDatum PassRows::measured_state(const AggregateSpec& aggregate, size_t measure,
                                       GroupId group) {
  if (pass_->measures[measure].kind != AggregateKind::IntegerSum) {
    return static_cast<const FloatSums&>(tally_.measure(measure)).state(group);
  }
  const auto& summary = static_cast<const IntegerSummaries&>(tally_.measure(measure))[group];
  const bool is_minimum = aggregate.kind == AggregateKind::Minimum;
  if (!is_minimum && aggregate.kind != AggregateKind::Maximum) {
    return integer_state(aggregate.kind, summary);
  }
  if (summary.count == 0) return kNullDatum;
  return values_->key_value(aggregate.argument, is_minimum ? summary.min : summary.max);
}

NullableDatum PassRows::value_counts(const AggregateSpec& aggregate, Groups groups) {
  const KeySpec& argument = aggregate.argument;
  ValueCountsWriter writer(aggregate.type, groups.size());
  const Codec* codec = pass_->folded && argument.expression == kNoExpression
                           ? &values_->codec(argument.field)
                           : nullptr;
  if (codec == nullptr || codec->type() == ValueType::Numeric) {
    for_each_value(aggregate, groups,
                   [&](NullableDatum value, uint32_t count) { writer.add(value, count); });
    return {writer.finish(), false};
  }

  // The image of any other column's value is its term, or follows from its integer.
  const bool has_terms = codec->traits().has_terms;
  for (const GroupId group : groups) {
    const std::optional<int64_t> stored = folded_key(group);
    if (!stored) {
      writer.add(kNullDatum, tally_.count(group));
    } else if (has_terms) {
      writer.add_image(values_->term(argument.field, *stored), tally_.count(group));
    } else {
      writer.add_by_value(codec->from_integer(*stored), tally_.count(group));
    }
  }
  return {writer.finish(), false};
}

NullableDatum PassRows::element_facet(const AggregateSpec& aggregate) {
  const Codec& codec = values_->codec(aggregate.argument.field);
  const TermField terms = values_->segment().terms(static_cast<FieldId>(aggregate.argument.field));
  return facet_state(aggregate, values_->evaluate(aggregate.limit), [&](auto add) {
    TermCursor cursor = terms.cursor();
    for (bool more = cursor.seek(std::string_view()); more; more = cursor.next()) {
      check_interrupts();
      uint32_t count = 0;
      for_each_overlap(windows_, *terms.docs(cursor.entry()),
                       [&](size_t, const Window& members) { count += members.count(); });
      if (count == 0) continue;
      const std::string_view term = cursor.term();
      add(term == kNullElement ? kNullDatum : NullableDatum{codec.from_bytes(term), false}, count);
    }
  });
}

}  // namespace winnow

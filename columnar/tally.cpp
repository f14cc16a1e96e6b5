#include "columnar/tally.hpp"

#include <algorithm>
#include <utility>

namespace winnow {
namespace {

template <class T>
using PerDoc = std::array<T, kWindowDocs>;

}  // namespace

void IntegerSummaries::add(const Batch& batch, size_t group_count) {
  summaries_.resize(group_count);
  for (size_t i = 0; i < batch.size; ++i) {
    Summary& summary = summaries_[batch.groups[i]];
    const int64_t value = batch.values[i];
    if (value < summary.min || value > summary.max) [[unlikely]] {
      if (value <= summary.min) summary.min_doc = batch.docs[i];
      if (value >= summary.max) summary.max_doc = batch.docs[i];
      summary.min = std::min(summary.min, value);
      summary.max = std::max(summary.max, value);
    }
    summary.sum += value;
    ++summary.count;
  }
}

void Tally::add_key(Column column, std::optional<Buckets> buckets) {
  const ColumnTop& top = column.top();
  GroupTable groups = keys_.empty() && !buckets ? GroupTable(top.min, top.max) : GroupTable();
  keys_.push_back({std::move(column), std::move(buckets), std::move(groups)});
}

void Tally::add_measure(Column column, std::unique_ptr<Measure> measure) {
  measures_.push_back({std::move(column), std::move(measure)});
}

void Tally::add_count(uint32_t docs) {
  if (docs == 0) return;
  counts_.resize(1);
  counts_[0] += docs;
}

void Tally::count_by(Column column, std::optional<Buckets> buckets, size_t max_cells) {
  only_counts_ = true;
  if (buckets || !DenseCounts::fits(column.top(), max_cells)) {
    add_key(std::move(column), std::move(buckets));
    return;
  }
  dense_.emplace(column.top());
  keys_.push_back({std::move(column), std::nullopt, GroupTable()});
}

void Tally::add_count(std::optional<int64_t> key, uint32_t docs) {
  if (docs == 0) return;
  if (dense_) {
    dense_->add(key, docs);
    return;
  }
  const GroupId group = keys_.front().groups.group_of(key);
  if (group == counts_.size()) counts_.push_back(0);
  counts_[group] += docs;
}

// False if it takes grouping each doc.
bool Tally::count_in_bulk(SharedWindow& window) {
  Key& key = keys_.front();
  const Zone& zone = key.column.zone_of(window.window().start);
  if (zone.all_null() || (zone.is_constant() && !key.buckets)) {
    add_count(zone.all_null() ? std::nullopt : std::optional(zone.min), window.count());
  } else if (dense_) {
    dense_->add(key.column, window.docs());
  } else if (const auto cover = key.buckets ? key.buckets->cover(zone.min, zone.max)
                                            : std::span<const Buckets::Interval>();
             cover.empty()) {
    return false;
  } else if (cover.size() == 1 && zone.null_count == 0) {
    add_count(cover.front().representative, window.count());
  } else {
    count_between(cover, window.docs());
  }
  return true;
}

// A pass for each border between buckets, with no branch to mispredict.
void Tally::count_between(std::span<const Buckets::Interval> intervals,
                          std::span<const DocId> docs) {
  PerDoc<int64_t> values;
  PerDoc<bool> is_null;
  Column& column = keys_.front().column;
  column.read(docs, values.data(), is_null.data());
  const auto size = static_cast<uint32_t>(docs.size());
  uint32_t nulls = 0;
  if (column.zone_of(docs.front()).null_count > 0) {
    for (uint32_t i = 0; i < size; ++i) {
      nulls += is_null[i] ? 1 : 0;
      values[i] = is_null[i] ? INT64_MAX : values[i];
    }
  }
  uint32_t counted = 0;
  for (const Buckets::Interval& interval : intervals.first(intervals.size() - 1)) {
    const int64_t high = interval.high;
    uint32_t up_to_high = 0;
    for (uint32_t i = 0; i < size; ++i) up_to_high += values[i] <= high ? 1 : 0;
    add_count(interval.representative, up_to_high - counted);
    counted = up_to_high;
  }
  add_count(intervals.back().representative, size - nulls - counted);
  add_count(std::nullopt, nulls);
}

void Tally::finish() {
  if (!dense_) return;
  dense_->for_each([this](std::optional<int64_t> key, uint32_t docs) {
    keys_.front().groups.append(key);
    counts_.push_back(docs);
  });
  dense_.reset();
}

void Tally::add(SharedWindow& window) {
  if (window.count() == 0) return;
  if (keys_.empty() && measures_.empty()) {
    add_count(window.count());
    return;
  }
  if (only_counts_ && count_in_bulk(window)) return;
  const std::span<const DocId> docs = window.docs();
  PerDoc<GroupId> groups;
  std::fill_n(groups.begin(), docs.size(), 0);
  if (keys_.empty()) {
    add_count(static_cast<uint32_t>(docs.size()));
  } else {
    group(docs, groups.data());
  }
  take_measures(docs, groups.data());
}

void Tally::group(std::span<const DocId> docs, GroupId* groups) {
  PerDoc<int64_t> values;
  PerDoc<bool> is_null;
  for (Key& key : keys_) {
    key.column.read(docs, values.data(), is_null.data());
    if (key.buckets) key.buckets->replace({values.data(), docs.size()}, is_null.data());
    key.groups.refine({groups, docs.size()}, values.data(), is_null.data());
  }

  counts_.resize(keys_.back().groups.size());
  for (size_t i = 0; !only_counts_ && first_docs_.size() < counts_.size(); ++i) {
    if (groups[i] == first_docs_.size()) first_docs_.push_back(docs[i]);
  }
  uint32_t* const counts = counts_.data();
  for (size_t i = 0; i < docs.size(); ++i) ++counts[groups[i]];
}

void Tally::take_measures(std::span<const DocId> docs, const GroupId* groups) {
  PerDoc<int64_t> values;
  PerDoc<bool> is_null;
  PerDoc<DocId> kept_docs;
  PerDoc<GroupId> kept_groups;
  for (Measured& measured : measures_) {
    measured.column.read(docs, values.data(), is_null.data());
    Measure::Batch batch{docs.size(), docs.data(), groups, values.data()};
    if (measured.column.zone_of(docs.front()).null_count > 0) {
      batch = {0, kept_docs.data(), kept_groups.data(), values.data()};
      for (size_t i = 0; i < docs.size(); ++i) {
        kept_docs[batch.size] = docs[i];
        kept_groups[batch.size] = groups[i];
        values[batch.size] = values[i];
        batch.size += is_null[i] ? 0 : 1;
      }
    }
    measured.measure->add(batch, counts_.size());
  }
}

size_t Tally::memory_used() const {
  size_t bytes = (counts_.capacity() + first_docs_.capacity()) * sizeof(uint32_t);
  if (dense_) bytes += dense_->memory_used();
  for (const Key& key : keys_) bytes += key.groups.memory_used();
  for (const Measured& measured : measures_) bytes += measured.measure->memory_used();
  return bytes;
}

}  // namespace winnow

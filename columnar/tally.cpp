#include "columnar/tally.hpp"

#include <algorithm>
#include <utility>

namespace winnow {
namespace {

template <class T>
using PerDoc = std::array<T, kWindowDocs>;

// The intervals ascend, and each value is in one.
void count_by_interval(std::span<const int64_t> values,
                       std::span<const Buckets::Interval> intervals, uint32_t* counts) {
  // A pass for each border has no branch to mispredict.
  constexpr size_t kMaxPasses = 2;
  if (intervals.size() - 1 <= kMaxPasses) {
    auto left = static_cast<uint32_t>(values.size());
    for (size_t i = intervals.size() - 1; i > 0; --i) {
      const int64_t low = intervals[i].low;
      uint32_t below = 0;
      for (const int64_t value : values) below += value < low ? 1 : 0;
      counts[i] = left - below;
      left = below;
    }
    counts[0] = left;
    return;
  }

  std::fill_n(counts, intervals.size(), 0);
  for (auto value = values.begin(); value != values.end();) {
    size_t at = 0;
    for (size_t count = intervals.size(); count > 1; count -= count / 2) {
      at += intervals[at + count / 2].low <= *value ? count / 2 : 0;
    }
    const IntegerRange range{intervals[at].low, intervals[at].high};
    const auto run_end = std::find_if(value + 1, values.end(), [range](int64_t next) {
      return !ranges_contain({&range, 1}, next);
    });
    counts[at] += static_cast<uint32_t>(run_end - value);
    value = run_end;
  }
}

}  // namespace

void IntegerSummaries::add(const Batch& batch, size_t group_count) {
  summaries_.resize(group_count);
  for (size_t i = 0; i < batch.size; ++i) {
    Summary& summary = summaries_[batch.groups[i]];
    const int64_t value = batch.values[i];
    if (value < summary.min || value > summary.max) [[unlikely]] {
      summary.min = std::min(summary.min, value);
      summary.max = std::max(summary.max, value);
    }
    summary.sum += value;
    ++summary.count;
  }
}

Window SharedWindow::window() const {
  if (window_ != nullptr) return *window_;
  Window window;
  window.assign({docs_, count_});
  return window;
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
  const Zone& zone = key.column.zone_of(window.start());
  if (zone.all_null() || (zone.is_constant() && !key.buckets)) {
    add_count(zone.all_null() ? std::nullopt : std::optional(zone.min), window.count());
    return true;
  }
  if (dense_) {
    dense_->add(key.column, window.docs());
    return true;
  }
  if (!key.buckets) return false;

  // A bucket takes two questions to learn, and a doc at most one.
  const auto cover = key.buckets->cover(zone.min, zone.max, 3 + window.count() / 2);
  if (cover.size() == 1 && zone.null_count == 0) {
    add_count(cover.front().representative, window.count());
  } else if (!cover.empty()) {
    count_among(cover, window.docs());
  }
  return !cover.empty();
}

void Tally::count_among(std::span<const Buckets::Interval> intervals, std::span<const DocId> docs) {
  PerDoc<int64_t> storage;
  PerDoc<bool> is_null;
  Column& column = keys_.front().column;
  column.read(docs, storage.data(), is_null.data());
  size_t size = docs.size();
  if (column.zone_of(docs.front()).null_count > 0) {
    size = 0;
    for (size_t i = 0; i < docs.size(); ++i) {
      storage[size] = storage[i];
      size += is_null[i] ? 0 : 1;
    }
    add_count(std::nullopt, static_cast<uint32_t>(docs.size() - size));
  }
  PerDoc<uint32_t> counts;
  count_by_interval({storage.data(), size}, intervals, counts.data());
  for (size_t i = 0; i < intervals.size(); ++i) add_count(intervals[i].representative, counts[i]);
}

void Tally::finish() {
  if (!dense_) return;
  dense_->for_each([this](std::optional<int64_t> key, uint32_t docs) {
    keys_.front().groups.append(key);
    counts_.push_back(docs);
  });
  dense_.reset();
  keys_ascend_ = true;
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
  uint32_t* const counts = counts_.data();
  for (size_t i = 0; i < docs.size(); ++i) ++counts[groups[i]];
}

void Tally::take_measures(std::span<const DocId> docs, const GroupId* groups) {
  PerDoc<int64_t> values;
  PerDoc<bool> is_null;
  PerDoc<GroupId> kept_groups;
  for (Measured& measured : measures_) {
    measured.column.read(docs, values.data(), is_null.data());
    Measure::Batch batch{docs.size(), groups, values.data()};
    if (measured.column.zone_of(docs.front()).null_count > 0) {
      batch = {0, kept_groups.data(), values.data()};
      for (size_t i = 0; i < docs.size(); ++i) {
        kept_groups[batch.size] = groups[i];
        values[batch.size] = values[i];
        batch.size += is_null[i] ? 0 : 1;
      }
    }
    measured.measure->add(batch, counts_.size());
  }
}

size_t Tally::memory_used() const {
  size_t bytes = counts_.capacity() * sizeof(uint32_t);
  if (dense_) bytes += dense_->memory_used();
  for (const Key& key : keys_) bytes += key.groups.memory_used();
  for (const Measured& measured : measures_) bytes += measured.measure->memory_used();
  return bytes;
}

}  // namespace winnow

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

void Tally::add(const Window& window) {
  if (keys_.empty() && measures_.empty()) {
    add_count(window.count());
    return;
  }
  PerDoc<DocId> storage;
  PerDoc<GroupId> groups;
  const std::span<const DocId> docs(storage.data(), window.to_docs(storage.data()));
  if (docs.empty()) return;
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
  for (size_t i = 0; first_docs_.size() < counts_.size(); ++i) {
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

std::optional<int64_t> Tally::key(GroupId group, size_t index) const {
  for (size_t later = keys_.size() - 1; later > index; --later) {
    group = keys_[later].groups.parent(group);
  }
  return keys_[index].groups.key(group);
}

size_t Tally::memory_used() const {
  size_t bytes = (counts_.capacity() + first_docs_.capacity()) * sizeof(uint32_t);
  for (const Key& key : keys_) bytes += key.groups.memory_used();
  for (const Measured& measured : measures_) bytes += measured.measure->memory_used();
  return bytes;
}

}  // namespace winnow

// Groups one segment's docs by columns, and counts and measures each group, a window at a time.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "columnar/buckets.hpp"
#include "columnar/column.hpp"
#include "columnar/dense_counts.hpp"
#include "columnar/group_table.hpp"

namespace winnow {

// Something that is accumulated for each group from the values of one column.
class Measure {
 public:
  // The docs that are not NULL, in ascending order.
  struct Batch {
    size_t size;
    const GroupId* groups;
    const int64_t* values;
  };

  Measure() = default;
  Measure(const Measure&) = delete;
  Measure& operator=(const Measure&) = delete;
  virtual ~Measure() = default;

  // Every group so far is below `group_count`.
  virtual void add(const Batch& batch, size_t group_count) = 0;
  virtual size_t memory_used() const = 0;
};

class IntegerSummaries final : public Measure {
 public:
  struct Summary {
    __int128 sum = 0;
    int64_t min = INT64_MAX;
    int64_t max = INT64_MIN;
    uint32_t count = 0;
  };

  void add(const Batch& batch, size_t group_count) override;
  size_t memory_used() const override { return summaries_.capacity() * sizeof(Summary); }

  const Summary& operator[](GroupId group) const { return summaries_[group]; }

 private:
  std::vector<Summary> summaries_;
};

// Docs of one window that several tallies take. They are listed once, and only if one needs that.
class SharedWindow {
 public:
  explicit SharedWindow(const Window& window)
      : window_(&window), start_(window.start), count_(window.count()) {}
  explicit SharedWindow(std::span<const DocId> docs)
      : start_(window_start(docs.front())), count_(docs.size()), docs_(docs.data()) {}

  DocId start() const { return start_; }
  uint32_t count() const { return count_; }
  Window window() const;
  std::span<const DocId> docs() {
    if (docs_ == nullptr) {
      window_->to_docs(listed_.data());
      docs_ = listed_.data();
    }
    return {docs_, count_};
  }

 private:
  const Window* window_ = nullptr;
  DocId start_;
  uint32_t count_;
  const DocId* docs_ = nullptr;
  std::array<DocId, kWindowDocs> listed_;
};

// Without keys, all docs form group 0.
class Tally {
 public:
  // Call these before the first window. With `buckets`, a group's key is some value in its bucket.
  void add_key(Column column, std::optional<Buckets> buckets = std::nullopt);
  void add_measure(Column column, std::unique_ptr<Measure> measure);

  // Instead of those, for counts alone, which zone maps and packed codes can give. It may use an
  // array of up to `max_cells` counts.
  void count_by(Column column, std::optional<Buckets> buckets, size_t max_cells);

  void add(SharedWindow& window);

  // Call this after the last window, before reading the groups.
  void finish();

  // Counts docs without seeing them, which takes a tally with neither keys nor measures.
  void add_count(uint32_t docs);

  size_t group_count() const { return counts_.size(); }
  uint32_t count(GroupId group) const { return counts_[group]; }
  const Measure& measure(size_t index) const { return *measures_[index].measure; }

  // These need a key. The groups that differ only in the last key have the same parent.
  std::optional<int64_t> key(GroupId group, size_t index) const {
    for (size_t later = keys_.size() - 1; later > index; --later) {
      group = keys_[later].groups.parent(group);
    }
    return keys_[index].groups.key(group);
  }
  GroupId parent(GroupId group) const { return keys_.back().groups.parent(group); }

  // If so, the groups are in the order of their only key, with NULL last.
  bool keys_ascend() const { return keys_ascend_; }

  size_t memory_used() const;

 private:
  struct Key {
    Column column;
    std::optional<Buckets> buckets;
    GroupTable groups;
  };
  struct Measured {
    Column column;
    std::unique_ptr<Measure> measure;
  };

  bool count_in_bulk(SharedWindow& window);
  void count_among(std::span<const Buckets::Interval> intervals, std::span<const DocId> docs);
  void add_count(std::optional<int64_t> key, uint32_t docs);
  void group(std::span<const DocId> docs, GroupId* groups);
  void take_measures(std::span<const DocId> docs, const GroupId* groups);

  std::vector<Key> keys_;
  std::vector<Measured> measures_;
  std::vector<uint32_t> counts_;

  bool only_counts_ = false;
  bool keys_ascend_ = false;
  std::optional<DenseCounts> dense_;
};

}  // namespace winnow

// Drops the hits that cannot be among the first n of their group.
//
// It may keep more, as the plan above the scan still picks each group's rows. So it compares only
// first keys, keeps all that tie on them, and starts afresh when it has filled work_mem.
#pragma once

#include <queue>
#include <unordered_map>

#include "executor/search/hit_collector.hpp"

namespace winnow {

class GroupedHits final : public HitCollector {
 public:
  // What it keeps goes to `kept`.
  GroupedHits(HitCollector& kept, size_t max_bytes);

  std::unique_ptr<SegmentCollector> open(uint32_t segment, uint64_t expected) override;
  bool is_bounded() const override { return false; }
  void add(Hit& hit) override;

  // Hands on what it holds.
  void flush();

 private:
  class InSegment;

  // Of Ordering::abbreviate().
  struct Group {
    int64_t to_reach = INT64_MAX;
    std::priority_queue<int64_t> first;
  };

  Group& group_named(const std::string& name);

  HitCollector& kept_;
  size_t max_bytes_;
  size_t bytes_ = 0;
  std::unordered_map<std::string, Group> groups_;
  Group* offered_ = nullptr;  // the group of the hit that add() gets
  std::vector<std::pair<const Group*, Hit>> held_;
};

}  // namespace winnow

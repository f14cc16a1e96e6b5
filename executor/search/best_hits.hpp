// The first k hits in an order, kept in a heap.
#pragma once

#include "executor/search/hit_collector.hpp"

namespace winnow {

class BestHits final : public HitCollector {
 public:
  // It keeps fewer than `capacity`, but at least one, if long keys would take over `max_bytes`.
  BestHits(const Search& search, const Hit* after, size_t capacity, size_t max_bytes);

  // What a hit takes, apart from long keys.
  static size_t bytes_per_hit(const Ordering& ordering) {
    return sizeof(Entry) + sizeof(Hit) + ordering.size() * sizeof(KeyValue);
  }

  bool is_bounded() const override { return true; }
  void add(Hit& hit) override;

  // Whether there may have been more hits than it has.
  bool is_full() const { return to_beat() != nullptr; }

  // In order. Nothing may be added afterwards.
  std::vector<Hit> take();

 private:
  // The heap moves and mostly compares these, while the hits stay where they are.
  struct Entry {
    int64_t abbreviation;
    size_t hit;
  };

  bool precedes(Entry left, Entry right) const {
    if (left.abbreviation != right.abbreviation) return left.abbreviation < right.abbreviation;
    return ordering_.precedes(hits_[left.hit], hits_[right.hit]);
  }
  void replace_last(Entry entry);
  size_t bytes_of(const Hit& hit) const;

  const Ordering& ordering_;
  size_t capacity_;
  size_t max_bytes_;
  size_t bytes_ = 0;
  std::vector<Hit> hits_;
  std::vector<Entry> heap_;  // with the last in order on top
};

}  // namespace winnow

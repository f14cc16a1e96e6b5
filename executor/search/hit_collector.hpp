// What the collectors of sorted hits share: each doc's sort keys are read, and it is kept if it
// comes after those that were returned, and before the hit to beat.
#pragma once

#include "executor/search/search.hpp"

namespace winnow {

class HitCollector : public Collector {
 public:
  // Hits up to `after`, if there is one, have been returned already.
  HitCollector(const Search& search, const Hit* after) : search_(search), after_(after) {}

  Needs needs() const final;
  std::unique_ptr<SegmentCollector> open(uint32_t segment, uint64_t expected) override;

  // Whether it keeps only the best. A hit then displaces another, and so had better be visible.
  virtual bool is_bounded() const = 0;

  // Takes only a hit that precedes to_beat(). Leaves `hit` with any contents.
  virtual void add(Hit& hit) = 0;

  // Null while any hit is welcome. It only ever gets better.
  const Hit* to_beat() const { return to_beat_; }

  const Search& search() const { return search_; }
  const Hit* after() const { return after_; }

 protected:
  void set_to_beat(const Hit* hit) { to_beat_ = hit; }

 private:
  const Search& search_;
  const Hit* after_;
  const Hit* to_beat_ = nullptr;
};

// Goes through the index once: by zone where that can stop early, and otherwise by segment.
void collect_hits(HitCollector& collector);

// For a first key that is an Integer field in its stored order, and a collector that is bounded.
void collect_hits_by_zone(HitCollector& collector);

// For a first key that has a formula, and a collector that is bounded. False if it is clear that
// the segment has no match.
bool collect_hits_by_formula(HitCollector& collector, uint32_t segment);

}  // namespace winnow

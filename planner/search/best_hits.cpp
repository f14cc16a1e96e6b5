#include "planner/search/best_hits.hpp"

#include <algorithm>

namespace winnow {

BestHits::BestHits(const Ordering& ordering, size_t capacity, size_t max_bytes)
    : ordering_(ordering), capacity_(capacity), max_bytes_(max_bytes) {
  constexpr size_t kMostReserved = 1024;  // a large LIMIT says nothing of how many rows match
  heap_.reserve(std::min(capacity, kMostReserved));
}

size_t BestHits::bytes_of(const Hit& hit) const {
  size_t bytes = bytes_per_hit(ordering_);
  for (const KeyValue& key : hit.keys) bytes += key.bytes.size();
  return bytes;
}

void BestHits::add(Hit& hit) {
  const auto precedes = [&](const Hit& a, const Hit& b) { return ordering_.precedes(a, b); };
  const auto move_last_to_back = [&] {
    bytes_ -= bytes_of(heap_.front());
    std::pop_heap(heap_.begin(), heap_.end(), precedes);
  };

  if (heap_.size() == capacity_) {
    move_last_to_back();
  } else {
    heap_.emplace_back().keys.resize(ordering_.size());
  }
  bytes_ += bytes_of(hit);
  std::swap(heap_.back(), hit);  // so the displaced hit's memory serves the next candidate
  std::push_heap(heap_.begin(), heap_.end(), precedes);

  while (bytes_ > max_bytes_ && heap_.size() > 1) {
    move_last_to_back();
    heap_.pop_back();
    capacity_ = heap_.size();
  }
  if (heap_.size() == capacity_) set_to_beat(&heap_.front());
}

std::vector<Hit> BestHits::take() {
  std::sort(heap_.begin(), heap_.end(), [&](const Hit& a, const Hit& b) {
    check_interrupts();
    return ordering_.precedes(a, b);
  });
  return std::move(heap_);
}

}  // namespace winnow

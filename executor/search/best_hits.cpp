#include "executor/search/best_hits.hpp"

#include <algorithm>

namespace winnow {

BestHits::BestHits(const Search& search, const Hit* after, size_t capacity, size_t max_bytes)
    : HitCollector(search, after),
      ordering_(search.ordering),
      capacity_(capacity),
      max_bytes_(max_bytes) {
  constexpr size_t kMostReserved = 1024;  // a large LIMIT says nothing of how many rows match
  hits_.reserve(std::min(capacity, kMostReserved));
  heap_.reserve(hits_.capacity());
}

size_t BestHits::bytes_of(const Hit& hit) const {
  size_t bytes = bytes_per_hit(ordering_);
  for (const KeyValue& key : hit.keys) bytes += key.bytes.size();
  return bytes;
}

// One walk down the heap, where the standard library would pop and then push.
void BestHits::replace_last(Entry entry) {
  size_t hole = 0;
  for (size_t child = 1; child < heap_.size(); child = 2 * hole + 1) {
    if (child + 1 < heap_.size() && precedes(heap_[child], heap_[child + 1])) ++child;
    if (!precedes(entry, heap_[child])) break;
    heap_[hole] = heap_[child];
    hole = child;
  }
  heap_[hole] = entry;
}

void BestHits::add(Hit& hit) {
  const auto in_order = [&](Entry left, Entry right) { return precedes(left, right); };
  bytes_ += bytes_of(hit);
  if (heap_.size() == capacity_) {
    const Entry entry{ordering_.abbreviate(hit), heap_.front().hit};
    bytes_ -= bytes_of(hits_[entry.hit]);
    Hit& displaced = hits_[entry.hit];
    displaced.keys.swap(hit.keys);  // its memory serves the next candidate
    static_cast<FoundDoc&>(displaced) = hit;
    replace_last(entry);
  } else {
    heap_.push_back({ordering_.abbreviate(hit), hits_.size()});
    hits_.push_back(hit);
    std::push_heap(heap_.begin(), heap_.end(), in_order);
  }

  while (bytes_ > max_bytes_ && heap_.size() > 1) {
    Hit& dropped = hits_[heap_.front().hit];
    bytes_ -= bytes_of(dropped);
    dropped = Hit();
    std::pop_heap(heap_.begin(), heap_.end(), in_order);
    heap_.pop_back();
    capacity_ = heap_.size();
  }
  if (heap_.size() == capacity_) set_to_beat(&hits_[heap_.front().hit]);
}

std::vector<Hit> BestHits::take() {
  std::sort(heap_.begin(), heap_.end(), [&](Entry left, Entry right) {
    check_interrupts();
    return precedes(left, right);
  });
  std::vector<Hit> sorted;
  sorted.reserve(heap_.size());
  for (const Entry& entry : heap_) sorted.push_back(std::move(hits_[entry.hit]));
  return sorted;
}

}  // namespace winnow

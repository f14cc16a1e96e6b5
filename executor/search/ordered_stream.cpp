// Streams the matches in order, in growing batches. Each is a pass over the index for the best hits
// after the last one returned. Once a batch would be too large, one last pass sorts all the rest.
#include <algorithm>

#include "executor/search/best_hits.hpp"
#include "executor/search/grouped_hits.hpp"
#include "executor/search/hit_stream.hpp"
#include "executor/search/sorted_hits.hpp"

extern "C" {
#include "miscadmin.h"
}

namespace winnow {
namespace {

constexpr uint64_t kBatchGrowth = 8;

// A reader that has outrun its estimate this far is probably going to read everything.
constexpr uint64_t kLargestLaterBatch = 8192;

// The last pass is cheaper, and wanted sooner, where it keeps only a few hits of each group.
constexpr uint64_t kLargestGroupedBatch = 512;

class OrderedStream final : public HitStream {
 public:
  OrderedStream(const Search& search, uint64_t expected) : search_(search), next_size_(expected) {}

  const FoundDoc* next() override {
    while (position_ == batch_.size() && has_more_) read_more();
    if (rest_) return rest_->next(from_rest_) ? &from_rest_ : nullptr;
    return position_ < batch_.size() ? &batch_[position_++] : nullptr;
  }

  std::span<const Hit> batch() const override { return batch_; }

  uint64_t next_pass() const override {
    return has_more_ && position_ == batch_.size() ? batch_.size() * kBatchGrowth : 0;
  }

  void close() override {
    if (rest_) rest_->close();
  }

 private:
  void read_more() {
    std::optional<Hit> last;
    if (!batch_.empty()) last = std::move(batch_.back());
    batch_ = std::vector<Hit>();
    position_ = 0;

    const Hit* after = last ? &*last : nullptr;
    const size_t max_bytes = static_cast<size_t>(work_mem) * 1024;
    if (next_size_ == 0 || next_size_ > max_bytes / BestHits::bytes_per_hit(search_.ordering)) {
      sort_the_rest(after, max_bytes);
    } else {
      read_batch(after, max_bytes);
    }
  }

  void read_batch(const Hit* after, size_t max_bytes) {
    BestHits best(search_, after, next_size_, max_bytes);
    collect_hits(best);
    has_more_ = best.is_full();
    batch_ = best.take();
    const uint64_t largest = search_.rows_per_group > 0 ? kLargestGroupedBatch : kLargestLaterBatch;
    next_size_ = next_size_ * kBatchGrowth <= largest ? next_size_ * kBatchGrowth : 0;
    ++search_.counters.batches;
  }

  void sort_the_rest(const Hit* after, size_t max_bytes) {
    rest_.emplace(search_, after);
    if (search_.rows_per_group > 0) {
      GroupedHits first_of_each(*rest_, max_bytes);
      collect_hits(first_of_each);
      first_of_each.flush();
    } else {
      collect_hits(*rest_);
    }
    rest_->sort();
    has_more_ = false;
    ++search_.counters.full_sorts;
  }

  Search search_;
  uint64_t next_size_;  // 0 for all the rest
  bool has_more_ = true;
  std::vector<Hit> batch_;
  size_t position_ = 0;
  std::optional<SortedHits> rest_;
  FoundDoc from_rest_;
};

}  // namespace

std::unique_ptr<HitStream> ordered_hits(const Search& search, uint64_t expected) {
  return std::make_unique<OrderedStream>(search, expected);
}

}  // namespace winnow

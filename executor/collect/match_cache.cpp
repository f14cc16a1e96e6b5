#include "executor/collect/match_cache.hpp"

#include <algorithm>
#include <utility>

#include "columnar/window_set.hpp"

namespace winnow {
namespace {

// The last statement's memory serves the next. Otherwise malloc would return it to the kernel each
// time, and faulting it in again takes up to a tenth of a short statement.
constexpr size_t kMostSpareWindows = 2048;
std::vector<Window> spare_windows;

}  // namespace

// It gives up on a segment whose matches do not come in windows, or do not fit.
class MatchCache::Recorder final : public SegmentCollector {
 public:
  Recorder(MatchCache& cache, std::optional<Extent>& extent, std::unique_ptr<SegmentCollector> next)
      : cache_(cache), extent_(extent), next_(std::move(next)) {
    extent_ = Extent{.first = cache.windows_.size()};
    set_threshold(next_->threshold());
  }

  void collect(DocId doc, float score) override {
    give_up();
    next_->collect(doc, score);
    set_threshold(next_->threshold());
  }

  bool collect_window(const Window& window) override {
    if (cache_.windows_.size() == cache_.max_windows_) give_up();
    if (extent_) {
      cache_.windows_.push_back(window);
      ++extent_->size;
    }
    return next_->collect_window(window);
  }

  void collect_count(uint32_t docs) override {
    give_up();
    next_->collect_count(docs);
  }

  void merge() override { next_->merge(); }

 private:
  void give_up() {
    if (extent_) cache_.windows_.resize(extent_->first);
    extent_.reset();
  }

  MatchCache& cache_;
  std::optional<Extent>& extent_;
  std::unique_ptr<SegmentCollector> next_;
};

MatchCache::MatchCache(Collector& next, const Filter& filter, std::shared_ptr<VisibleDocs> docs,
                       size_t max_bytes)
    : next_(&next),
      filter_(&filter),
      docs_(std::move(docs)),
      max_windows_(max_bytes / sizeof(Window)),
      windows_(std::exchange(spare_windows, {})),
      segments_(docs_->index().segments().size(), Extent{}) {
  size_t windows = 0;
  for (const Segment& segment : docs_->index().segments()) {
    windows += segment.doc_count() / kWindowDocs + 1;
  }
  windows_.reserve(std::min(windows, max_windows_));
}

MatchCache::~MatchCache() {
  windows_.clear();
  if (windows_.capacity() <= kMostSpareWindows) spare_windows = std::move(windows_);
}

std::unique_ptr<SegmentCollector> MatchCache::open(uint32_t segment, uint64_t expected) {
  return std::make_unique<Recorder>(*this, segments_[segment], next_->open(segment, expected));
}

size_t MatchCache::segments_covered() const {
  return segments_.size() - std::count(segments_.begin(), segments_.end(), std::nullopt);
}

DocSetPtr MatchCache::docs(size_t segment) const {
  const Extent extent = segments_[segment].value();
  return docs_in(std::span(windows_).subspan(extent.first, extent.size));
}

}  // namespace winnow

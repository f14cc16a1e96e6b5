#include "executor/search/known_matches.hpp"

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

KnownMatches::KnownMatches(const Filter& filter, std::shared_ptr<VisibleDocs> docs,
                           size_t max_bytes)
    : filter_(&filter),
      docs_(std::move(docs)),
      max_windows_(max_bytes / sizeof(Window)),
      windows_(std::exchange(spare_windows, {})),
      segments_(docs_->index().segments().size()) {
  size_t windows = 0;
  for (const Segment& segment : docs_->index().segments()) {
    windows += segment.doc_count() / kWindowDocs + 1;
  }
  windows_.reserve(std::min(windows, max_windows_));
}

KnownMatches::~KnownMatches() {
  windows_.clear();
  if (windows_.capacity() <= kMostSpareWindows) spare_windows = std::move(windows_);
}

void KnownMatches::open(size_t segment) {
  open_ = segment;
  segments_[segment] = {.first = windows_.size(), .size = 0};
}

void KnownMatches::add(const Window& window) {
  std::optional<Extent>& extent = segments_[open_];
  if (!extent) return;
  if (windows_.size() == max_windows_) {
    windows_.resize(extent->first);
    extent.reset();
    return;
  }
  windows_.push_back(window);
  ++extent->size;
}

size_t KnownMatches::segments_covered() const {
  return segments_.size() - std::count(segments_.begin(), segments_.end(), std::nullopt);
}

DocSetPtr KnownMatches::docs(size_t segment) const {
  const Extent extent = segments_[segment].value();
  return docs_in(std::span(windows_).subspan(extent.first, extent.size));
}

}  // namespace winnow

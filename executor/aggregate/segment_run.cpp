#include "executor/aggregate/segment_run.hpp"

#include <algorithm>

#include "columnar/doc_set_algebra.hpp"

extern "C" {
#include "miscadmin.h"
}

namespace winnow {

SegmentRun::SegmentRun(AggregateContext& context, AggregateWork& work, VisibleDocs& visible,
                       size_t segment, DocId first, DocId end)
    : work_(&work),
      visible_(&visible),
      position_(segment),
      segment_(&visible.index().segments()[segment]),
      next_doc_(first),
      end_(end),
      only_counts_(work.passes.size() == 1 && work.passes[0].only_counts() &&
                   work.passes[0].filter == 0 && first == 0 && end == segment_->doc_count()),
      was_skipped_(visible.all_dead(segment)),
      values_(context, *segment_) {}

// A count needs no tally, and often no walk.
uint32_t SegmentRun::count_visible_matches() {
  const Filter& where = *work_->filters.front();
  const bool all_visible = visible_->all_visible(position_);
  if (all_visible && !work_->known) return count_matching_docs(*segment_, where);
  if (const std::optional<uint64_t> total = stored_count(*segment_, where)) {
    return *total == 0 || all_visible ? *total : *total - count_invisible_matches();
  }
  open_sets();
  uint32_t count = 0;
  for (Window window; !was_skipped_ && next_window(window);) count += window.count();
  return count;
}

// Looks only at the matches on not-all-visible pages.
uint32_t SegmentRun::count_invisible_matches() {
  std::vector<DocSetPtr> sets;
  sets.push_back(visible_->not_all_visible_docs(position_));
  sets.push_back(matching_docs(*segment_, *work_->filters.front()));
  uint32_t count = 0;
  if (const DocSetPtr not_all_visible = intersection_of(std::move(sets))) {
    for_each_window(*not_all_visible, end_, [&](Window& window) {
      count += window.count();
      visible_->remove_invisible(position_, window);
      count -= window.count();
    });
  }
  return count;
}

void SegmentRun::open_sets() {
  if (work_->known) work_->known->open(position_);
  for (const Filter* filter : work_->filters) {
    sets_.push_back(matching_docs(*segment_, *filter));
    was_skipped_ = sets_.front() == nullptr;
    if (was_skipped_) return;
  }
}

// Moves to the next window that may have a visible match, and leaves it with just those.
bool SegmentRun::next_window(Window& window) {
  while (next_doc_ < end_) {
    check_interrupts();
    const DocId first = sets_.front()->next_candidate(next_doc_);
    if (first >= end_) break;
    window.fill(window_start(first), end_);
    if (next_doc_ > window.start) {
      Window before;  // another process has these
      before.fill(window.start, next_doc_);
      window.subtract(before);
    }
    next_doc_ = window.start + kWindowDocs;
    if (!keep_visible(window)) continue;
    if (work_->known) work_->known->add(window);
    return true;
  }
  next_doc_ = end_;
  return false;
}

// False if it is sure that no doc is left.
bool SegmentRun::keep_visible(Window& window) {
  if (visible_->remove_known_dead(position_, window) && window.empty()) return false;
  sets_.front()->restrict(window);
  if (window.empty()) return false;
  visible_->remove_invisible(position_, window);
  return true;
}

void SegmentRun::start_passes(size_t max_cells) {
  passes_.clear();
  passes_.reserve(work_->passes.size());
  next_pass_ = 0;
  for (const TallyPass& pass : work_->passes) {
    passes_.emplace_back(pass, work_->keys, work_->aggregates, values_, max_cells);
  }
}

void SegmentRun::add_window(const Window& window) {
  for (size_t filter = 0; filter < sets_.size(); ++filter) {
    if (sets_[filter] == nullptr) continue;
    Window narrowed;
    if (filter > 0) sets_[filter]->restrict(narrowed = window);
    SharedWindow shared(filter > 0 ? narrowed : window);
    for (PassRows& pass : passes_) {
      if (static_cast<size_t>(pass.filter()) == filter) pass.add(shared);
    }
  }
}

bool SegmentRun::is_full() const {
  size_t bytes = 0;
  for (const PassRows& pass : passes_) bytes += pass.memory_used();
  return bytes > static_cast<size_t>(work_mem) * 1024;
}

// An array of counts has to be cleared and searched, which must not outweigh the matches. Together
// the arrays leave half of work_mem free.
size_t SegmentRun::max_cells() const {
  constexpr uint64_t kCellsPerMatch = 16;
  constexpr uint64_t kCheapCells = 4096;
  constexpr uint64_t kMostCells = 1 << 22;
  const uint64_t matches = std::min<uint64_t>(sets_.front()->cost(), end_ - next_doc_);
  const uint64_t affordable =
      static_cast<uint64_t>(work_mem) * 1024 / 2 / sizeof(uint32_t) / work_->passes.size();
  return std::min({kCheapCells + kCellsPerMatch * matches, affordable, kMostCells});
}

void SegmentRun::finish_passes() {
  for (size_t i = 0; i < passes_.size(); ++i) {
    const Tally& tally = passes_[i].finish();
    std::optional<FacetLeaders>& leaders = work_->leaders[i];
    if (leaders && leaders->take(*segment_, tally)) passes_[i].skip_rows();
  }
}

bool SegmentRun::tally() {
  if (was_skipped_ || next_doc_ >= end_) return false;
  if (only_counts_) {
    const uint32_t count = count_visible_matches();
    next_doc_ = end_;
    was_skipped_ = count == 0;
    start_passes(0);
    passes_.front().add_count(count);
    return true;
  }
  if (sets_.empty()) open_sets();
  if (was_skipped_) return false;

  start_passes(max_cells());
  for (Window window; next_window(window);) {
    add_window(window);
    if (is_full()) break;
  }
  finish_passes();
  return true;
}

bool SegmentRun::next(TupleTableSlot* row) {
  for (; next_pass_ < passes_.size(); ++next_pass_) {
    if (passes_[next_pass_].next(row)) return true;
  }
  return false;
}

}  // namespace winnow

#include "planner/aggregate/segment_run.hpp"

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
      was_skipped_(visible.all_dead(segment)),
      values_(context, *segment_) {}

bool SegmentRun::can_use_stored_counts() const {
  const std::vector<TallyPass>& passes = work_->passes;
  return passes.size() == 1 && passes[0].only_counts() && passes[0].filter == 0 && next_doc_ == 0 &&
         end_ == segment_->doc_count();
}

uint32_t SegmentRun::count_visible_matches() {
  const Filter& where = *work_->filters.front();
  uint64_t count = 0;
  if (visible_->all_visible(position_)) {
    count = count_matching_docs(*segment_, where);
  } else if (const std::optional<uint64_t> total = stored_count(*segment_, where)) {
    count = *total == 0 ? 0 : *total - count_invisible_matches();
  } else if (const DocSetPtr docs = matching_docs(*segment_, where)) {
    Window window;
    for (DocId doc = docs->next_candidate(0); doc < end_;) {
      check_interrupts();
      window.fill(window_start(doc), end_);
      if (keep_visible(*docs, window)) count += window.count();
      doc = window.start + kWindowDocs;
      if (doc < end_) doc = docs->next_candidate(doc);
    }
  }
  was_skipped_ = count == 0;
  return static_cast<uint32_t>(count);
}

// Looks only at the matches on doubtful pages.
uint32_t SegmentRun::count_invisible_matches() {
  std::vector<DocSetPtr> sets;
  sets.push_back(visible_->doubtful_docs(position_));
  sets.push_back(matching_docs(*segment_, *work_->filters.front()));
  uint32_t count = 0;
  if (const DocSetPtr doubtful = intersection_of(std::move(sets))) {
    for_each_window(*doubtful, end_, [&](Window& window) {
      count += window.count();
      visible_->remove_invisible(position_, window);
      count -= window.count();
    });
  }
  return count;
}

// Cuts the window down to the visible docs of the set. False if it is sure that none is left.
bool SegmentRun::keep_visible(DocSet& docs, Window& window) {
  if (visible_->remove_known_dead(position_, window) && window.empty()) return false;
  docs.restrict(window);
  if (window.empty()) return false;
  visible_->remove_invisible(position_, window);
  return true;
}

void SegmentRun::open_sets() {
  for (const Filter* filter : work_->filters) {
    sets_.push_back(matching_docs(*segment_, *filter));
    was_skipped_ = sets_.front() == nullptr;
    if (was_skipped_) return;
  }
}

void SegmentRun::add_window(Window& window) {
  if (!keep_visible(*sets_.front(), window)) return;
  for (size_t filter = 0; filter < sets_.size(); ++filter) {
    if (sets_[filter] == nullptr) continue;
    Window docs = window;
    if (filter > 0) sets_[filter]->restrict(docs);
    SharedWindow shared(docs);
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
  const bool only_counts = can_use_stored_counts();
  if (!only_counts && sets_.empty()) open_sets();
  if (was_skipped_) return false;

  passes_.clear();
  passes_.reserve(work_->passes.size());
  next_pass_ = 0;
  for (const TallyPass& pass : work_->passes) {
    passes_.emplace_back(pass, work_->keys, work_->aggregates, values_,
                         only_counts ? 0 : max_cells());
  }
  if (only_counts) {
    passes_.front().add_count(count_visible_matches());
    next_doc_ = end_;
    return true;
  }

  Window window;
  Window before;
  do {
    check_interrupts();
    const DocId first = sets_.front()->next_candidate(next_doc_);
    if (first >= end_) {
      next_doc_ = end_;
      break;
    }
    window.fill(window_start(first), end_);
    if (next_doc_ > window.start) {
      before.fill(window.start, next_doc_);  // another process has these
      window.subtract(before);
    }
    add_window(window);
    next_doc_ = window.start + kWindowDocs;
  } while (next_doc_ < end_ && !is_full());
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

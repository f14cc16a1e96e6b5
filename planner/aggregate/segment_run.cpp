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
      values_(context, *segment_) {}

bool SegmentRun::can_use_stored_counts() const {
  const std::vector<TallyPass>& passes = work_->passes;
  return passes.size() == 1 && passes[0].only_counts() && passes[0].filter == 0 && next_doc_ == 0 &&
         end_ == segment_->doc_count();
}

// Takes the total, often a stored one, and looks only at the matches on doubtful pages.
uint32_t SegmentRun::count_visible_matches() {
  const Filter& where = *work_->filters.front();
  auto count = static_cast<uint32_t>(count_matching_docs(*segment_, where));
  was_skipped_ = count == 0;
  if (count == 0 || visible_->all_visible(position_)) return count;

  std::vector<DocSetPtr> sets;
  sets.push_back(visible_->doubtful_docs(position_));
  sets.push_back(matching_docs(*segment_, where));
  if (const DocSetPtr doubtful = intersection_of(std::move(sets))) {
    for_each_window(*doubtful, end_, [&](Window& window) {
      const uint32_t matches = window.count();
      visible_->remove_invisible(position_, window);
      count -= matches - window.count();
    });
  }
  return count;
}

void SegmentRun::open_sets() {
  for (const Filter* filter : work_->filters) {
    sets_.push_back(matching_docs(*segment_, *filter));
    was_skipped_ = sets_.front() == nullptr;
    if (was_skipped_) return;
  }
}

void SegmentRun::add_window(Window& window) {
  sets_.front()->restrict(window);
  if (window.empty()) return;
  if (!visible_->all_visible(position_)) visible_->remove_invisible(position_, window);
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
  if (next_doc_ >= end_) return false;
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

#include "executor/collect/segment_walk.hpp"

#include <algorithm>
#include <utility>

#include "am/segment/score_bands.hpp"
#include "columnar/doc_set_algebra.hpp"
#include "text/index/counters.hpp"

namespace winnow {

using Needs = Collector::Needs;

SegmentWalk::SegmentWalk(const Matches& matches, uint32_t segment, Collector& collector,
                         DocId first, DocId end)
    : matches_(matches),
      position_(segment),
      segment_(matches.segments[segment]),
      collector_(collector),
      next_doc_(first),
      end_(std::min(end, segment_.doc_count())),
      size_(end_ - first) {
  if (matches.visible == nullptr) return;
  if (matches.visible->all_dead(segment)) next_doc_ = end_;
  if (matches.visible->all_visible(segment)) matches_.visible = nullptr;
}

bool SegmentWalk::advance() {
  if (next_doc_ >= end_) return false;
  const Needs needs = collector_.needs();
  if (needs == Needs::Scores) {
    rank();
  } else if (needs != Needs::Docs && next_doc_ == 0 && end_ == segment_.doc_count()) {
    count();
  } else {
    walk_docs();
  }
  if (target_) target_->merge();
  return true;
}

SegmentCollector& SegmentWalk::target() {
  if (!target_)
    target_ = collector_.open(position_, std::min(docs_ ? docs_->cost() : size_, size_));
  return *target_;
}

void SegmentWalk::rank() {
  next_doc_ = end_;
  const DocSetPtr cached = matches_.are_cached(position_) ? matches_.docs(position_) : nullptr;
  if (matches_.are_cached(position_) && !cached) return;
  const uint64_t decoded = posting_counters.blocks_decoded;
  bool has_ranked_docs = false;
  const auto next_target = [&]() -> SegmentCollector& {
    if (target_) {
      has_ranked_docs |= target_->has_ranked_docs();
      std::exchange(target_, nullptr)->merge();
    }
    return target();
  };
  rank_in_bands(segment_, matches_.filter, matches_.query->weighted(), matches_.algorithm,
                next_target, cached.get());
  was_skipped_ =
      !has_ranked_docs && !target_->has_ranked_docs() && posting_counters.blocks_decoded == decoded;
}

void SegmentWalk::count() {
  std::optional<uint64_t> total = matches_.visible == nullptr && collector_.needs() == Needs::Count
                                      ? count_matching_docs(segment_, matches_.filter)
                                      : stored_count(segment_, matches_.filter);
  if (total) {
    next_doc_ = end_;
    if (*total > 0 && matches_.visible != nullptr) *total -= count_invisible_matches();
    if (*total > 0) target().collect_count(static_cast<uint32_t>(*total));
  } else {
    walk_docs();
  }
  was_skipped_ = !target_;
}

// Looks only at the matches on not-all-visible pages.
uint32_t SegmentWalk::count_invisible_matches() {
  std::vector<DocSetPtr> sets;
  sets.push_back(matches_.visible->not_all_visible_docs(position_));
  sets.push_back(matches_.docs(position_));
  uint32_t count = 0;
  if (const DocSetPtr not_all_visible = intersection_of(std::move(sets))) {
    for_each_window(*not_all_visible, end_, [&](Window& window) {
      count += window.count();
      matches_.visible->remove_invisible(position_, window);
      count -= window.count();
    });
  }
  return count;
}

void SegmentWalk::walk_docs() {
  if (!docs_) docs_ = matches_.docs(position_);
  was_skipped_ = !docs_;
  const bool is_sparse = docs_ && docs_->is_sparse();
  while (docs_ && next_doc_ < end_) {
    check_interrupts();
    const DocId first = docs_->next_candidate(next_doc_);
    if (first >= end_) break;
    const DocId list_end = is_sparse ? end_of_all_visible(first) : first;
    if (!(first < list_end ? take_list(first, list_end) : take_window(first))) return;
  }
  next_doc_ = end_;
}

// Visibility is decided a window at a time, so lists keep to the windows that need no check.
DocId SegmentWalk::end_of_all_visible(DocId from) {
  if (matches_.visible == nullptr) return end_;
  if (!not_all_visible_) not_all_visible_ = matches_.visible->not_all_visible_docs(position_);
  return std::min(end_, window_start(not_all_visible_->next_candidate(window_start(from))));
}

// These two return false if the collector is full.
bool SegmentWalk::take_list(DocId first, DocId end) {
  DocList list;
  next_doc_ = docs_->list(first, end, list);
  if (next_doc_ < end) {
    // A collector gets each window once, so the one in which the room ran out waits.
    next_doc_ = std::max(first, window_start(next_doc_));
    if (next_doc_ == first) return take_window(first);
    while (list.size > 0 && list.ids[list.size - 1] >= next_doc_) --list.size;
  }
  return list.size == 0 || target().collect_list(list.docs());
}

bool SegmentWalk::take_window(DocId first) {
  Window window;
  window.fill(window_start(first), end_);
  if (next_doc_ > window.start) {
    Window before;  // another process has these
    before.fill(window.start, next_doc_);
    window.subtract(before);
  }
  next_doc_ = window.start + kWindowDocs;
  return !keep_visible_matches(window) || target().collect_window(window);
}

// False if no doc is left.
bool SegmentWalk::keep_visible_matches(Window& window) {
  VisibleDocs* visible = matches_.visible;
  if (visible != nullptr && visible->remove_known_dead(position_, window) && window.empty()) {
    return false;
  }
  docs_->restrict(window);
  if (window.empty()) return false;
  if (visible == nullptr) return true;
  visible->remove_invisible(position_, window);
  return !window.empty();
}

}  // namespace winnow

// Top-k for one term: its blocks are read in the order of their bounds, so that little more than k
// of them are, however long the list. A group of blocks stands in for them until its turn comes.
#include <algorithm>

#include "text/search/term_scorer.hpp"
#include "text/search/top_k.hpp"

namespace winnow {
namespace {

using Stretch = TermScorer::Stretch;

struct Group {
  // Of equal scores the earlier doc wins.
  bool operator<(const Group& other) const {
    return best.bound != other.best.bound ? best.bound < other.best.bound
                                          : best.begin > other.best.begin;
  }

  Stretch best;  // the whole group until it is opened, and then the best of its unread blocks
  bool is_open = false;
  uint32_t first_block = 0;
  uint32_t end_block = 0;
};

class BestFirst {
 public:
  BestFirst(const TopKSearch& search, TermScorer& term, DocId begin)
      : search_(search), term_(term), begin_(begin) {}

  void run() {
    std::vector<Group> heap;
    for (const Stretch& group : term_.groups()) heap.push_back({group});
    std::make_heap(heap.begin(), heap.end());
    while (!heap.empty()) {
      check_interrupts();
      std::pop_heap(heap.begin(), heap.end());
      Group& group = heap.back();
      search_.collector.jump_to(group.best.begin);
      if (group.best.bound < search_.collector.threshold()) return;
      read(group);
      if (take_best_block(group)) {
        std::push_heap(heap.begin(), heap.end());
      } else {
        heap.pop_back();
      }
    }
  }

 private:
  void read(Group& group) {
    const DocId from = search_.next_candidate(std::max(group.best.begin, begin_));
    const DocId end = std::min(group.best.end, search_.end);
    if (from >= end) return;
    if (group.is_open) {
      term_.next_hits(from, end, search_.min_score(), hits_);
      for (size_t i = 0; i < hits_.size(); ++i) search_.offer(hits_.docs()[i], hits_.scores()[i]);
      return;
    }
    group.is_open = true;
    group.first_block = blocks_.size();
    term_.add_blocks(group.best, blocks_);
    group.end_block = blocks_.size();
  }

  // False if none is left.
  bool take_best_block(Group& group) {
    constexpr float kTaken = -1;
    Stretch* best = nullptr;
    float bound = kTaken;
    for (uint32_t i = group.first_block; i < group.end_block; ++i) {
      best = blocks_[i].bound > bound ? &blocks_[i] : best;
      bound = std::max(bound, blocks_[i].bound);
    }
    if (best == nullptr) return false;
    group.best = *best;
    best->bound = kTaken;
    return true;
  }

  const TopKSearch& search_;
  TermScorer& term_;
  DocId begin_;
  std::vector<Stretch> blocks_;  // of the open groups
  Hits hits_;
};

}  // namespace

bool best_first_top_k(const TopKSearch& search, DocId begin) {
  TermScorer* const term =
      search.clauses.size() == 1 ? search.clauses[0].scorer->as_term() : nullptr;
  if (term == nullptr || !search.collector.jump_to(begin)) return false;
  BestFirst(search, *term, begin).run();
  return true;
}

}  // namespace winnow

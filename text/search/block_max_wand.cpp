// Block-max WAND (Ding and Suel, 2011), over cursors that decode and score a block at a time.
//
// With the cursors in order of their docs, the pivot is the first doc at which their bounds add up
// to the threshold. If the bounds of the blocks around it fall short, all those blocks are skipped.
#include <algorithm>

#include "text/search/top_k.hpp"

namespace winnow {
namespace {

class HitCursor {
 public:
  HitCursor(Scorer& scorer, DocId end)
      : scorer_(&scorer), end_(end), bound_(scorer.max_score(0, kNoDoc)) {}

  DocId doc() const { return doc_; }
  double score() { return hits_.scores()[index_]; }
  double bound() const { return bound_; }

  // To the first doc from `target` on that scores at least `min_score`, or to an earlier one of
  // them that it has already scored.
  void advance(DocId target, double min_score) {
    while (true) {
      const std::span<DocId> docs = hits_.docs();
      while (index_ < docs.size() && docs[index_] < target) ++index_;
      if (index_ < docs.size()) break;
      target = std::max(target, resume_);
      if (target >= end_) {
        doc_ = kNoDoc;
        return;
      }
      check_interrupts();
      resume_ = scorer_->next_hits(target, end_, min_score, hits_);
      index_ = 0;
    }
    doc_ = hits_.docs()[index_];
  }

  // The bound of the block that would hold `doc`. Docs are asked about in ascending order.
  double block_bound(DocId doc) {
    if (doc >= block_end_) {
      block_end_ = scorer_->bound_end(doc);
      block_bound_ = scorer_->max_score(doc, block_end_);
    }
    return block_bound_;
  }
  DocId block_end() const { return block_end_; }

 private:
  Scorer* scorer_;
  DocId end_;
  double bound_;
  Hits hits_;
  size_t index_ = 0;
  DocId doc_ = 0;
  DocId resume_ = 0;
  DocId block_end_ = 0;
  double block_bound_ = 0;
};

class BlockMaxWand {
 public:
  explicit BlockMaxWand(const TopKSearch& search) : search_(search) {
    cursors_.reserve(search.clauses.size());
    for (const Clause& clause : search.clauses) {
      order_.push_back(&cursors_.emplace_back(*clause.scorer, search.end));
      total_bound_ += cursors_.back().bound();
    }
  }

  void run(DocId begin) {
    advance_first(order_.size(), begin);
    for (size_t count = cursors_to_pivot(); count > 0; count = cursors_to_pivot()) {
      const DocId pivot = order_[count - 1]->doc();
      double bound = 0;
      DocId blocks_end = count < order_.size() ? order_[count]->doc() : kNoDoc;
      for (size_t i = 0; i < count; ++i) {
        bound += order_[i]->block_bound(pivot);
        blocks_end = std::min(blocks_end, order_[i]->block_end());
      }

      if (bound < search_.min_score()) {
        advance_first(count, blocks_end);
      } else if (order_[0]->doc() < pivot) {
        advance_first(count, pivot);
      } else {
        double sum = 0;
        for (size_t i = 0; i < count; ++i) sum += order_[i]->score();
        if (has_required_clauses(pivot)) search_.offer(pivot, sum);
        advance_first(count, pivot + 1);
      }
    }
  }

 private:
  // How many cursors are on the pivot or before it. None when no hit is left.
  size_t cursors_to_pivot() const {
    const double min_score = search_.min_score();
    double bound = 0;
    for (size_t i = 0; i < order_.size() && order_[i]->doc() != kNoDoc; ++i) {
      bound += order_[i]->bound();
      const bool last_on_doc = i + 1 == order_.size() || order_[i + 1]->doc() != order_[i]->doc();
      if (bound >= min_score && last_on_doc) return i + 1;
    }
    return 0;
  }

  bool has_required_clauses(DocId doc) const {
    for (size_t i = 0; i < cursors_.size(); ++i) {
      if (search_.clauses[i].required && cursors_[i].doc() != doc) return false;
    }
    return true;
  }

  void advance_first(size_t count, DocId target) {
    check_interrupts();
    const double min_score = search_.min_score();
    for (size_t i = count; i-- > 0;) {
      HitCursor* const cursor = order_[i];
      cursor->advance(target, min_score - (total_bound_ - cursor->bound()));
      for (size_t j = i; j + 1 < order_.size() && order_[j + 1]->doc() < cursor->doc(); ++j) {
        std::swap(order_[j], order_[j + 1]);
      }
    }
  }

  const TopKSearch& search_;
  std::vector<HitCursor> cursors_;  // in the order of the clauses
  std::vector<HitCursor*> order_;   // in the order of their docs
  double total_bound_ = 0;
};

}  // namespace

void block_max_wand_top_k(const TopKSearch& search, DocId begin) {
  BlockMaxWand(search).run(begin);
}

}  // namespace winnow

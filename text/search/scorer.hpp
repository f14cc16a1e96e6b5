// What the top-k algorithms see of a query, or of a part of one, within a segment.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "columnar/doc_set.hpp"

namespace winnow {

// Docs in ascending order, with their scores.
class Hits {
 public:
  size_t size() const { return size_; }
  std::span<DocId> docs() { return {docs_.data(), size_}; }
  std::span<double> scores() { return {scores_.data(), size_}; }

  void resize(size_t size) {
    if (size > docs_.size()) {
      docs_.resize(2 * size);
      scores_.resize(2 * size);
    }
    size_ = size;
  }
  void push_back(DocId doc, double score) {
    resize(size_ + 1);
    docs_[size_ - 1] = doc;
    scores_[size_ - 1] = score;
  }

  // Keeps the hits that score at least `min_score`.
  void keep_from(double min_score);

 private:
  std::vector<DocId> docs_;
  std::vector<double> scores_;
  size_t size_ = 0;
};

// The score of a doc that does not match. A real one is never negative.
inline constexpr double kNoMatch = -1;

class TermScorer;

// Calls may come in any order of docs; ascending order is the fastest. Ranges are [begin, end).
class Scorer {
 public:
  Scorer() = default;
  Scorer(const Scorer&) = delete;
  Scorer& operator=(const Scorer&) = delete;
  virtual ~Scorer() = default;

  virtual TermScorer* as_term() { return nullptr; }

  // About how many docs match.
  virtual uint64_t cost() const = 0;

  // No doc in the range scores more.
  virtual double max_score(DocId begin, DocId end) = 0;

  // The end of the stretch from `doc` on for which max_score() knows just one bound.
  virtual DocId bound_end(DocId /*doc*/) { return kNoDoc; }

  // Replaces `hits` with the next batch of the range's docs that score at least `min_score`, which
  // may be empty. Returns where to go on: past `begin`, and with no such doc left before it.
  virtual DocId next_hits(DocId begin, DocId end, double min_score, Hits& hits) = 0;

  // The score, or kNoMatch, of each of the ascending `docs`.
  virtual void probe(std::span<const DocId> docs, double* scores) = 0;
};

using ScorerPtr = std::unique_ptr<Scorer>;

}  // namespace winnow

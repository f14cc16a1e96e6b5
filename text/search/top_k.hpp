// The algorithms that find a segment's best docs. All offer a collector the same docs that would
// end up in its top k, with the same scores.
#pragma once

#include <span>

#include "text/search/collector.hpp"
#include "text/search/scorer.hpp"

namespace winnow {

// A doc's score is the sum over the clauses that it matches.
struct Clause {
  ScorerPtr scorer;
  bool required = false;  // no doc without it is wanted
};

struct TopKSearch {
  // The least sum that rounds to a float of interest to the collector.
  double min_score() const;

  // The filter comes last: few docs get this far, and most filters pass a good share of them.
  void offer(DocId doc, double sum) const {
    const auto score = static_cast<float>(sum);
    if (score >= collector.threshold() && (filter == nullptr || filter->contains(doc))) {
      collector.collect_ranked(doc, score);
    }
  }

  // Skips the stretches that the filter rules out whole, where the threshold could not rise.
  DocId next_candidate(DocId from) const {
    return filter != nullptr && from < end ? filter->next_candidate(from) : from;
  }

  std::span<Clause> clauses;
  DocSet* filter;  // may be null for the algorithms that follow the clauses
  DocId doc_count;
  DocId end;  // of the docs to consider: a window's start, or `doc_count`
  SegmentCollector& collector;
  bool sifts_filter = false;  // it is cheap and rules out enough docs to join a BoundSieve
};

// These consider the docs from `begin` on that match a clause.
void max_score_top_k(const TopKSearch& search, DocId begin);
void block_max_wand_top_k(const TopKSearch& search, DocId begin);

// For a single term, and a collector that takes docs in any order. Otherwise it returns false.
bool best_first_top_k(const TopKSearch& search, DocId begin);

enum class ExhaustiveStop : uint8_t { AtTheEnd, OnceZeroIsTooLow };

// Scores every doc in the filter, matching or not, from the start of a window on. Returns the doc
// before which it stopped.
DocId exhaustive_top_k(const TopKSearch& search, DocId begin, ExhaustiveStop stop);

}  // namespace winnow
